wirespeed_add_layer(
  network
  IN engine
  USES io
  SOURCES bands.cpp graph.cpp model.cpp program.cpp schedule.cpp
          onnx/attributes.cpp onnx/folding.cpp onnx/importer.cpp onnx/operators.cpp onnx/reader.cpp
          onnx/runtime.cpp onnx/session.cpp onnx/translation.cpp
          torchscript/call.cpp torchscript/interpreter.cpp torchscript/pickle.cpp
          torchscript/reader.cpp torchscript/recorder.cpp torchscript/source.cpp torchscript/value.cpp
  LIBRARIES $<IF:$<TARGET_EXISTS:ONNX::onnx_proto>,ONNX::onnx_proto,onnx_proto> ${CMAKE_DL_LIBS})
