# All that a build needs, without root. The compiler, glibc and CUDA are old enough for AlmaLinux 9 with a driver that
# stops at CUDA 12.9, so `make release` uses it too.
name: wirespeed
channels:
  - conda-forge
  - nodefaults
dependencies:
  - cmake
  - make
  - ninja
  - patchelf
  - gcc_linux-64 14.*
  - gxx_linux-64 14.*
  - sysroot_linux-64 2.28
  # CUDA. Without these five, the build is for the CPU alone.
  - cuda-version 12.9
  - cuda-nvcc
  - cuda-nvtx-dev
  - libcudnn-dev 9.*
  - libcufft-dev
  # Libraries
  - cereal
  - cli11
  - eigen
  - fftw * nompi_*
  - fmt
  - freetype
  - hdf5 * nompi_*
  - libarchive
  - libcurl
  - libdeflate
  - liblzf
  - libhwloc
  - libonnx
  - libpng
  - libprotobuf
  - libsqlite
  - nlohmann_json
  - ocl-icd
  - onednn * omp_*
  - opencl-headers
  - openssl
  - prometheus-cpp
  - simdjson
  - spdlog >=1.15
  - tbb-devel
  - xrootd 5.*
  - zlib
  # For the Python package. Besides, pip fetches Jsonnet's source, and Matplotlib brings the font.
  - python
  - pip
  - matplotlib-base
  - numpy
