# Sets WIRESPEED_HAS_OPENCL and, if it is true, VKFFT_INCLUDE_DIR and the target OpenCL::OpenCL.

set(WIRESPEED_HAS_OPENCL OFF)
if(WIRESPEED_OPENCL)
  find_package(OpenCL QUIET)
  find_path(VKFFT_INCLUDE_DIR vkFFT.h PATH_SUFFIXES vkFFT)
  if(OpenCL_FOUND AND VKFFT_INCLUDE_DIR)
    set(WIRESPEED_HAS_OPENCL ON)
  elseif(WIRESPEED_OPENCL STREQUAL "AUTO")
    message(NOTICE "Wirespeed: building without the OpenCL back end, which needs OpenCL's headers and VkFFT")
  else()
    message(FATAL_ERROR "The OpenCL back end was asked for, but OpenCL's headers or VkFFT were not found")
  endif()
endif()
