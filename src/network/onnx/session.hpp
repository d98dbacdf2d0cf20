#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <vector>

namespace wirespeed::onnx_file {

/// The few calls of ONNX Runtime's C interface that we make. The library is loaded when the first session is made, from
/// WIRESPEED_ONNXRUNTIME or else by its usual name. Its errors become InputErrors. Thread-safe.
class Session {
  public:
    struct Array {
        std::vector<std::int64_t> shape;
        std::vector<float> values;
    };

    Session(std::filesystem::path const& model, int threads);

    static std::string version();

    Array run(std::string const& input_name, Array& input, std::string const& output_name) const;

  private:
    std::shared_ptr<void> environment_;
    std::shared_ptr<void> session_;
    std::shared_ptr<void> memory_;
};

} // namespace wirespeed::onnx_file
