#pragma once

#include <cstddef>
#include <cstdint>

/// The part of Triton's C interface for back ends that we use. NVIDIA's wheel has no header for it.
namespace wirespeed::triton::api {

struct Error;
struct Input;
struct Instance;
struct Message;
struct Model;
struct Output;
struct Request;
struct Response;

enum class ErrorCode : int { internal = 1, invalid_argument = 3 };
enum class LogLevel : int { warning = 1 };
enum class MemoryType : int { cpu = 0, pinned = 1, gpu = 2 };
enum class DataType : int {};

inline constexpr std::uint32_t final_response = 1;
inline constexpr std::uint32_t release_all = 1;

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {

Error* TRITONSERVER_ErrorNew(ErrorCode code, char const* message);
char const* TRITONSERVER_ErrorMessage(Error* error);
void TRITONSERVER_ErrorDelete(Error* error);
Error* TRITONSERVER_LogMessage(LogLevel level, char const* file, int line, char const* message);
Error* TRITONSERVER_MessageSerializeToJson(Message* message, char const** text, std::size_t* size);
Error* TRITONSERVER_MessageDelete(Message* message);
char const* TRITONSERVER_DataTypeString(DataType type);
DataType TRITONSERVER_StringToDataType(char const* name);

Error* TRITONBACKEND_ModelConfig(Model* model, std::uint32_t version, Message** configuration);
Error* TRITONBACKEND_ModelSetState(Model* model, void* state);
Error* TRITONBACKEND_ModelState(Model* model, void** state);
Error* TRITONBACKEND_ModelInstanceModel(Instance* instance, Model** model);
Error* TRITONBACKEND_ModelInstanceReportStatistics(Instance* instance, Request* request, bool has_succeeded,
                                                   std::uint64_t start_ns, std::uint64_t compute_start_ns,
                                                   std::uint64_t compute_end_ns, std::uint64_t end_ns);

Error* TRITONBACKEND_RequestInputCount(Request* request, std::uint32_t* count);
Error* TRITONBACKEND_RequestInputByIndex(Request* request, std::uint32_t index, Input** input);
Error* TRITONBACKEND_RequestOutputCount(Request* request, std::uint32_t* count);
Error* TRITONBACKEND_RequestOutputName(Request* request, std::uint32_t index, char const** name);
Error* TRITONBACKEND_RequestRelease(Request* request, std::uint32_t flags);
Error* TRITONBACKEND_InputProperties(Input* input, char const** name, DataType* type, std::int64_t const** shape,
                                     std::uint32_t* dimensions, std::uint64_t* bytes, std::uint32_t* buffers);
Error* TRITONBACKEND_InputBuffer(Input* input, std::uint32_t index, void const** data, std::uint64_t* bytes,
                                 MemoryType* memory, std::int64_t* card);

Error* TRITONBACKEND_ResponseNew(Response** response, Request* request);
Error* TRITONBACKEND_ResponseOutput(Response* response, Output** output, char const* name, DataType type,
                                    std::int64_t const* shape, std::uint32_t dimensions);
Error* TRITONBACKEND_OutputBuffer(Output* output, void** data, std::uint64_t bytes, MemoryType* memory,
                                  std::int64_t* card);
Error* TRITONBACKEND_ResponseSend(Response* response, std::uint32_t flags, Error* error);

// We define these.
Error* TRITONBACKEND_ModelInitialize(Model* model);
Error* TRITONBACKEND_ModelFinalize(Model* model);
Error* TRITONBACKEND_ModelInstanceExecute(Instance* instance, Request** requests, std::uint32_t count);
}
// NOLINTEND(readability-identifier-naming)

} // namespace wirespeed::triton::api
