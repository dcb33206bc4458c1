#include <algorithm>

#include "base/fail.h"
#include "pixmoor/interop.h"
#include "runtime/host_prelude.h"
#include "video/network/model_session.h"
#include "video/network/onnx_runtime.h"

namespace pixmoor {
namespace {

using onnx::api;
using onnx::check;
using onnx::make;
using onnx::Owned;
using Values = decltype(NetworkOutput::values);
using Reader = Values (*)(const void* data, std::size_t count);

template <class Stored, class Wanted>
Values read_as(const void* data, std::size_t count) {
  const auto* first = static_cast<const Stored*>(data);
  return std::vector<Wanted>(first, first + count);
}

Values read_halves(const void* data, std::size_t count) {
  std::vector<float> values(count);
  std::ranges::transform(std::span(static_cast<const std::uint16_t*>(data), count), values.begin(),
                         [](std::uint16_t bits) { return kernels::from_half(bits); });
  return values;
}

Reader reader_of(ONNXTensorElementDataType type) {
  switch (type) {
    case ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT16:
      return read_halves;
    case ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT:
      return read_as<float, float>;
    case ONNX_TENSOR_ELEMENT_DATA_TYPE_DOUBLE:
      return read_as<double, double>;
    case ONNX_TENSOR_ELEMENT_DATA_TYPE_BOOL:
    case ONNX_TENSOR_ELEMENT_DATA_TYPE_UINT8:
      return read_as<std::uint8_t, std::int64_t>;
    case ONNX_TENSOR_ELEMENT_DATA_TYPE_INT8:
      return read_as<std::int8_t, std::int64_t>;
    case ONNX_TENSOR_ELEMENT_DATA_TYPE_UINT16:
      return read_as<std::uint16_t, std::int64_t>;
    case ONNX_TENSOR_ELEMENT_DATA_TYPE_INT16:
      return read_as<std::int16_t, std::int64_t>;
    case ONNX_TENSOR_ELEMENT_DATA_TYPE_UINT32:
      return read_as<std::uint32_t, std::int64_t>;
    case ONNX_TENSOR_ELEMENT_DATA_TYPE_INT32:
      return read_as<std::int32_t, std::int64_t>;
    case ONNX_TENSOR_ELEMENT_DATA_TYPE_INT64:
      return read_as<std::int64_t, std::int64_t>;
    default:
      return nullptr;
  }
}

struct TensorForm {
  ONNXTensorElementDataType type = ONNX_TENSOR_ELEMENT_DATA_TYPE_UNDEFINED;
  std::vector<std::int64_t> shape{};
};

// A sequence or a map has no tensor's description, and gets the undefined type.
TensorForm form_of(const OrtTypeInfo* info) {
  const OrtTensorTypeAndShapeInfo* tensor = nullptr;
  if (info != nullptr) check(api().CastTypeInfoToTensorInfo(info, &tensor));
  TensorForm form;
  if (tensor == nullptr) return form;
  std::size_t rank = 0;
  check(api().GetTensorElementType(tensor, &form.type));
  check(api().GetDimensionsCount(tensor, &rank));
  form.shape.resize(rank);
  check(api().GetDimensions(tensor, form.shape.data(), rank));
  return form;
}

NetworkOutput read_output(const std::string& name, OrtValue* value) {
  const TensorForm form = form_of(make(api().ReleaseTypeInfo, api().GetTypeInfo, value).get());
  const Reader read = reader_of(form.type);
  if (read == nullptr) fail<InputError>("its output '{}' is not a tensor of numbers", name);
  std::size_t count = 1;
  for (const std::int64_t length : form.shape) count *= length;
  void* data = nullptr;
  if (count > 0) check(api().GetTensorMutableData(value, &data));
  return {name, form.shape, read(data, count)};
}

int cuda_ordinal(const Stream& stream) {
  const std::string& id = stream.device().info().id;
  return std::stoi(id.substr(id.find(':') + 1));
}

void add_gpu_providers(OrtSessionOptions* options, const Stream& stream, bool with_tensorrt) {
  const std::string ordinal = std::to_string(cuda_ordinal(stream));
  const char* key = "device_id";
  const char* value = ordinal.c_str();
  if (with_tensorrt) {
    const auto own = make(api().ReleaseTensorRTProviderOptions, api().CreateTensorRTProviderOptions);
    check(api().UpdateTensorRTProviderOptions(own.get(), &key, &value, 1));
    check(
        api().UpdateTensorRTProviderOptionsWithValue(own.get(), "user_compute_stream", cuda_stream(stream)));
    check(api().SessionOptionsAppendExecutionProvider_TensorRT_V2(options, own.get()));
  }
  // It also takes the nodes that TensorRT leaves.
  const auto own = make(api().ReleaseCUDAProviderOptions, api().CreateCUDAProviderOptions);
  check(api().UpdateCUDAProviderOptions(own.get(), &key, &value, 1));
  check(api().UpdateCUDAProviderOptionsWithValue(own.get(), "user_compute_stream", cuda_stream(stream)));
  check(api().SessionOptionsAppendExecutionProvider_CUDA_V2(options, own.get()));
}

Owned<OrtSession> load_model(const Stream& stream, const std::filesystem::path& model,
                             const std::string& provider, int threads) {
  const auto options = make(api().ReleaseSessionOptions, api().CreateSessionOptions);
  check(api().SetIntraOpNumThreads(options.get(), threads));
  check(api().SetSessionLogSeverityLevel(options.get(), ORT_LOGGING_LEVEL_FATAL));
  // Threads that spin between frames would take cores from the stitch.
  check(api().AddSessionConfigEntry(options.get(), "session.intra_op.allow_spinning", "0"));
  if (provider != "cpu") add_gpu_providers(options.get(), stream, provider == "tensorrt");
  return make(api().ReleaseSession, api().CreateSession, onnx::runtime().environment, model.c_str(),
              options.get());
}

class OnnxSession final : public ModelSession {
 public:
  OnnxSession(const Stream& stream, const std::filesystem::path& model, const std::string& provider,
              int threads)
      : stream_(stream),
        is_on_gpu_(provider != "cpu"),
        session_(load_model(stream, model, provider, threads)),
        run_options_(make(api().ReleaseRunOptions, api().CreateRunOptions)),
        memory_(make(api().ReleaseMemoryInfo, api().CreateMemoryInfo, is_on_gpu_ ? "Cuda" : "Cpu",
                     OrtDeviceAllocator, is_on_gpu_ ? cuda_ordinal(stream) : 0, OrtMemTypeDefault)) {
    check(api().RunOptionsSetRunLogSeverityLevel(run_options_.get(), ORT_LOGGING_LEVEL_FATAL));
    describe_input();
    std::size_t count = 0;
    check(api().SessionGetOutputCount(session_.get(), &count));
    for (std::size_t i = 0; i < count; ++i) output_names_.push_back(name_of(api().SessionGetOutputName, i));
  }

  const ModelInput& input() const override { return input_; }

  std::vector<NetworkOutput> run(const DeviceArray& tensor, std::span<const std::int64_t> shape) override {
    const auto value =
        make(api().ReleaseValue, api().CreateTensorWithDataAsOrtValue, memory_.get(), readable(tensor),
             tensor.shape().row_bytes() * tensor.height(), shape.data(), shape.size(), input_type_);
    const OrtValue* input = value.get();
    const char* input_name = input_name_.c_str();
    std::vector<const char*> names;
    for (const std::string& name : output_names_) names.push_back(name.c_str());
    std::vector<OrtValue*> given(names.size());
    OrtStatus* status = api().Run(session_.get(), run_options_.get(), &input_name, &input, 1, names.data(),
                                  names.size(), given.data());
    std::vector<Owned<OrtValue>> owned;
    for (OrtValue* output : given) owned.emplace_back(output, api().ReleaseValue);
    check(status);
    // The outputs are copied to the host on the stream.
    if (is_on_gpu_) stream_.synchronize();

    std::vector<NetworkOutput> outputs;
    for (std::size_t i = 0; i < given.size(); ++i) outputs.push_back(read_output(output_names_[i], given[i]));
    return outputs;
  }

  void cancel() noexcept override { api().ReleaseStatus(api().RunOptionsSetTerminate(run_options_.get())); }

 private:
  std::string name_of(decltype(OrtApi::SessionGetInputName) get, std::size_t index) const {
    OrtAllocator* allocator = nullptr;
    char* text = nullptr;
    check(api().GetAllocatorWithDefaultOptions(&allocator));
    check(get(session_.get(), index, allocator, &text));
    std::string name = text;
    check(api().AllocatorFree(allocator, text));
    return name;
  }

  void describe_input() {
    std::size_t count = 0;
    check(api().SessionGetInputCount(session_.get(), &count));
    if (count != 1) fail<InputError>("it has {} inputs; expected one picture", count);
    input_name_ = name_of(api().SessionGetInputName, 0);
    const TensorForm form =
        form_of(make(api().ReleaseTypeInfo, api().SessionGetInputTypeInfo, session_.get(), 0).get());
    input_type_ = form.type;
    input_.shape = form.shape;
    switch (form.type) {
      case ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT:
        input_.type = ElementType::f32;
        break;
      case ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT16:
        input_.type = ElementType::f16;
        break;
      case ONNX_TENSOR_ELEMENT_DATA_TYPE_UINT8:
        input_.type = ElementType::u8;
        break;
      default:
        fail<InputError>("its input '{}' is not a tensor of float32, float16 or uint8", input_name_);
    }
  }

  // Only a model on the CPU, with frames on another device, needs a copy.
  void* readable(const DeviceArray& tensor) {
    if (is_on_gpu_ || stream_.device().info().api == Api::cpu) return tensor.device_pointer();
    if (host_tensor_.shape() != tensor.shape()) host_tensor_ = Image(tensor.shape());
    download(stream_, tensor, host_tensor_);
    stream_.synchronize();
    return host_tensor_.row(0);
  }

  Stream stream_;  // Declared first, since it must outlive the session.
  bool is_on_gpu_;
  Owned<OrtSession> session_;
  Owned<OrtRunOptions> run_options_;
  Owned<OrtMemoryInfo> memory_;
  ModelInput input_;
  ONNXTensorElementDataType input_type_ = ONNX_TENSOR_ELEMENT_DATA_TYPE_UNDEFINED;
  std::string input_name_;
  std::vector<std::string> output_names_;
  Image host_tensor_;
};

}  // namespace

std::unique_ptr<ModelSession> open_session(const Stream& stream, const std::filesystem::path& model,
                                           const std::string& provider, int threads) {
  return std::make_unique<OnnxSession>(stream, model, provider, threads);
}

}  // namespace pixmoor
