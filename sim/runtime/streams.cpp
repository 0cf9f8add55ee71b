// Streams, events and graphs. Work runs in the order of the calls, which respects every stream and event.
#include <upsweep_sim/runtime_api.hpp>

#include <algorithm>
#include <chrono>
#include <memory>
#include <optional>
#include <thread>
#include <utility>
#include <vector>

#include "runtime/fail.hpp"
#include "runtime/host_state.hpp"

using namespace upsweep::sim::detail;

// The user's own references are counted, and together hold one share of `life`.
struct CUuserObject_st {
  unsigned references;
  std::shared_ptr<CUuserObject_st> user;
  std::weak_ptr<CUuserObject_st> life;
};

struct CUgraph_st {
  std::vector<std::function<void()>> work;
  std::vector<std::shared_ptr<CUuserObject_st>> objects;
};

struct CUgraphExec_st : CUgraph_st {};

namespace {

struct capture {
  std::unique_ptr<CUgraph_st> graph = std::make_unique<CUgraph_st>();
  int device = current_device();
  unsigned long long id = 0;
  cudaStreamCaptureMode mode{};
  std::thread::id starter = std::this_thread::get_id();
  bool spoiled = false;
};

std::vector<std::shared_ptr<capture>>& open_captures() {
  static auto& open = *new std::vector<std::shared_ptr<capture>>;
  return open;
}

thread_local cudaStreamCaptureMode thread_mode = cudaStreamCaptureModeGlobal;

}  // namespace

// A stream that waits for a captured event joins that capture, until it ends.
struct CUstream_st {
  int device = current_device();
  bool is_destroyed = false;
  std::weak_ptr<capture> recording;
};

struct CUevent_st {
  std::optional<std::chrono::steady_clock::time_point> time;
  std::weak_ptr<capture> recording;
};

namespace {

CUstream_st per_thread_stream;

void require_alive(cudaStream_t stream) {
  if (stream && stream->is_destroyed) fail(program_failed, "a stream is used after cudaStreamDestroy");
}

std::shared_ptr<capture> capture_of(cudaStream_t stream) {
  const auto lock = lock_device();
  require_alive(stream);
  return stream ? stream->recording.lock() : nullptr;
}

cudaError_t spoil(capture& open) {
  open.spoiled = true;
  return failure(cudaErrorStreamCaptureUnsupported);
}

template <class T>
cudaError_t create(T** handle, T value = {}) {
  if (!handle) return failure(cudaErrorInvalidValue);
  *handle = new T(std::move(value));
  return cudaSuccess;
}

template <class T>
cudaError_t destroy(T* handle) {
  if (!handle) return failure(cudaErrorInvalidResourceHandle);
  delete handle;
  return cudaSuccess;
}

}  // namespace

CUstream_st* const cudaStreamPerThread = &per_thread_stream;

namespace upsweep::sim::detail {

cudaError_t submit(cudaStream_t stream, std::function<void()> work) {
  const auto lock = lock_device();
  if (const auto open = capture_of(stream)) {
    if (open->spoiled) return failure(cudaErrorStreamCaptureInvalidated);
    open->graph->work.push_back(std::move(work));
  } else {
    work();
  }
  return cudaSuccess;
}

bool is_capturing(cudaStream_t stream) { return capture_of(stream) != nullptr; }

int device_of(cudaStream_t stream) {
  return !stream || stream == cudaStreamPerThread ? current_device() : stream->device;
}

cudaError_t require_no_capture() {
  const auto lock = lock_device();
  cudaError_t result = cudaSuccess;
  for (const auto& open : open_captures()) {
    if (open->device == current_device()) result = spoil(*open);
  }
  return result;
}

cudaError_t require_no_strict_capture() {
  const auto lock = lock_device();
  if (thread_mode == cudaStreamCaptureModeRelaxed) return cudaSuccess;
  for (const auto& open : open_captures()) {
    const bool forbids =
        open->starter == std::this_thread::get_id()
            ? open->mode != cudaStreamCaptureModeRelaxed
            : open->mode == cudaStreamCaptureModeGlobal && thread_mode == cudaStreamCaptureModeGlobal;
    if (forbids) return spoil(*open);
  }
  return cudaSuccess;
}

}  // namespace upsweep::sim::detail

cudaError_t cudaStreamCreate(cudaStream_t* stream) { return create(stream); }
cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned /*flags*/) { return create(stream); }
cudaError_t cudaStreamCreateWithPriority(cudaStream_t* stream, unsigned /*flags*/, int /*priority*/) {
  return create(stream);
}

// The handle stays, so that a later use is recognized.
cudaError_t cudaStreamDestroy(cudaStream_t stream) {
  static auto& destroyed = *new std::vector<cudaStream_t>;
  if (!stream || stream == cudaStreamPerThread) return failure(cudaErrorInvalidResourceHandle);
  const auto lock = lock_device();
  require_alive(stream);
  stream->is_destroyed = true;
  destroyed.push_back(stream);
  return cudaSuccess;
}

cudaError_t cudaStreamQuery(cudaStream_t stream) { return cudaStreamSynchronize(stream); }

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  const auto open = capture_of(stream);
  return open ? spoil(*open) : cudaSuccess;
}

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned /*flags*/) {
  if (!event) return failure(cudaErrorInvalidResourceHandle);
  const auto lock = lock_device();
  if (stream && !event->recording.expired()) stream->recording = event->recording;
  return cudaSuccess;
}

cudaError_t cudaLaunchHostFunc(cudaStream_t stream, cudaHostFn_t function, void* data) {
  return submit(stream, [=] { function(data); });
}

cudaError_t cudaEventCreate(cudaEvent_t* event, unsigned /*flags*/) { return create(event); }
cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned /*flags*/) { return create(event); }
cudaError_t cudaEventDestroy(cudaEvent_t event) { return destroy(event); }
cudaError_t cudaEventQuery(cudaEvent_t event) { return cudaEventSynchronize(event); }

cudaError_t cudaEventSynchronize(cudaEvent_t event) {
  return event ? cudaSuccess : failure(cudaErrorInvalidResourceHandle);
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
  if (!event) return failure(cudaErrorInvalidResourceHandle);
  *event = {std::chrono::steady_clock::now(), capture_of(stream)};
  return cudaSuccess;
}

cudaError_t cudaEventElapsedTime(float* milliseconds, cudaEvent_t start, cudaEvent_t end) {
  if (!milliseconds) return failure(cudaErrorInvalidValue);
  if (!start || !end || !start->time || !end->time) return failure(cudaErrorInvalidResourceHandle);
  *milliseconds = std::chrono::duration<float, std::milli>(*end->time - *start->time).count();
  return cudaSuccess;
}

cudaError_t cudaStreamBeginCapture(cudaStream_t stream, cudaStreamCaptureMode mode) {
  static unsigned long long captures = 0;
  const auto lock = lock_device();
  if (!stream) return failure(cudaErrorStreamCaptureUnsupported);
  if (is_capturing(stream)) return failure(cudaErrorIllegalState);
  const auto& open = open_captures().emplace_back(std::make_shared<capture>());
  open->id = ++captures;
  open->mode = mode;
  stream->recording = open;
  return cudaSuccess;
}

cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t* graph) {
  const auto lock = lock_device();
  const auto ended = capture_of(stream);
  if (!ended) return failure(cudaErrorIllegalState);
  open_captures().erase(std::find(open_captures().begin(), open_captures().end(), ended));
  if (graph) *graph = ended->spoiled ? nullptr : ended->graph.release();
  if (ended->spoiled) return failure(cudaErrorStreamCaptureInvalidated);
  return graph ? cudaSuccess : failure(cudaErrorInvalidValue);
}

cudaError_t cudaStreamIsCapturing(cudaStream_t stream, cudaStreamCaptureStatus* status) {
  return cudaStreamGetCaptureInfo(stream, status);
}

cudaError_t cudaStreamGetCaptureInfo(cudaStream_t stream, cudaStreamCaptureStatus* status,
                                     unsigned long long* id, cudaGraph_t* graph) {
  if (!status) return failure(cudaErrorInvalidValue);
  const auto open = capture_of(stream);
  *status = cudaStreamCaptureStatusNone;
  if (!open) return cudaSuccess;
  *status = open->spoiled ? cudaStreamCaptureStatusInvalidated : cudaStreamCaptureStatusActive;
  if (id) *id = open->id;
  if (graph) *graph = open->graph.get();
  return cudaSuccess;
}

cudaError_t cudaThreadExchangeStreamCaptureMode(cudaStreamCaptureMode* mode) {
  if (!mode) return failure(cudaErrorInvalidValue);
  std::swap(*mode, thread_mode);
  return cudaSuccess;
}

cudaError_t cudaGraphInstantiate(cudaGraphExec_t* runnable, cudaGraph_t graph, unsigned long long /*flags*/) {
  return graph ? create(runnable, {*graph}) : failure(cudaErrorInvalidValue);
}

cudaError_t cudaGraphInstantiate(cudaGraphExec_t* runnable, cudaGraph_t graph, cudaGraphNode_t* /*bad_node*/,
                                 char* /*log*/, std::size_t /*log_bytes*/) {
  return cudaGraphInstantiate(runnable, graph);
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t runnable, cudaStream_t stream) {
  if (!runnable) return failure(cudaErrorInvalidValue);
  for (const auto& work : runnable->work) {
    if (const cudaError_t error = submit(stream, work)) return error;
  }
  return cudaSuccess;
}

cudaError_t cudaGraphClone(cudaGraph_t* clone, cudaGraph_t graph) {
  return graph ? create(clone, *graph) : failure(cudaErrorInvalidValue);
}

cudaError_t cudaGraphDestroy(cudaGraph_t graph) { return destroy(graph); }
cudaError_t cudaGraphExecDestroy(cudaGraphExec_t runnable) { return destroy(runnable); }

cudaError_t cudaUserObjectCreate(cudaUserObject_t* object, void* data, cudaHostFn_t destroy,
                                 unsigned references, unsigned /*flags*/) {
  if (!object || !destroy || references == 0) return failure(cudaErrorInvalidValue);
  const std::shared_ptr<CUuserObject_st> made(new CUuserObject_st, [=](CUuserObject_st* ended) {
    destroy(data);
    delete ended;
  });
  *made = {references, made, made};
  *object = made.get();
  return cudaSuccess;
}

cudaError_t cudaUserObjectRelease(cudaUserObject_t object, unsigned count) {
  const auto lock = lock_device();
  if (!object || count > object->references) return failure(cudaErrorInvalidValue);
  object->references -= count;
  if (object->references == 0) std::exchange(object->user, nullptr);
  return cudaSuccess;
}

cudaError_t cudaGraphRetainUserObject(cudaGraph_t graph, cudaUserObject_t object, unsigned count,
                                      unsigned flags) {
  if (!graph || !object) return failure(cudaErrorInvalidValue);
  const auto lock = lock_device();
  graph->objects.push_back(object->life.lock());
  return cudaUserObjectRelease(object, flags == cudaGraphUserObjectMove ? count : 0);
}
