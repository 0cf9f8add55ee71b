#include "host/streams.hpp"

#include <upsweep_sim/runtime_api.hpp>

#include <algorithm>
#include <chrono>
#include <map>
#include <optional>
#include <thread>
#include <utility>

#include "runtime/fail.hpp"
#include "runtime/lasting.hpp"

using namespace upsweep::sim::detail;

namespace {

struct capture {
  std::unique_ptr<CUgraph_st> graph = std::make_unique<CUgraph_st>();
  int device = current_device();
  unsigned long long id = 0;
  cudaStreamCaptureMode mode{};
  std::thread::id starter = std::this_thread::get_id();
  bool spoiled = false;
  bool holds_legacy_stream = false;  // because one of its streams is a blocking one
};

// Where a stream has got to, or where it was when an event was recorded.
struct position {
  past done;
  std::weak_ptr<capture> recording;
  std::vector<std::size_t> tips;  // in the capture's graph
};

}  // namespace

// A stream that waits for a captured event joins that capture, until it ends.
struct CUstream_st : position {
  unsigned flags = cudaStreamDefault;
  int priority = 0;
  int device = current_device();
  bool is_destroyed = false;
};

struct CUevent_st {
  // A graph's nodes may outlive the event.
  std::shared_ptr<position> reached = std::make_shared<position>();
  std::shared_ptr<std::optional<std::chrono::steady_clock::time_point>> time =
      std::make_shared<decltype(time)::element_type>();
};

namespace {

struct device_streams {
  CUstream_st legacy;
  past blocking;  // all that the legacy stream waits for
  past all;
};

struct stream_state {
  std::map<int, device_streams> devices;
  std::vector<std::shared_ptr<capture>> open_captures;
  std::vector<cudaStream_t> destroyed;  // the handles stay, so that a later use is recognized
};

bool default_is_per_thread = false;
thread_local cudaStreamCaptureMode thread_mode = cudaStreamCaptureModeGlobal;

auto& open_captures() { return lasting<stream_state>().open_captures; }
device_streams& streams_of(int device) { return lasting<stream_state>().devices[device]; }

bool is_legacy(cudaStream_t stream) {
  return stream == cudaStreamLegacy || (!stream && !default_is_per_thread);
}
bool is_default(cudaStream_t stream) {
  return !stream || stream == cudaStreamLegacy || stream == cudaStreamPerThread;
}

CUstream_st& stream_at(cudaStream_t stream) {
  thread_local auto& own = *new std::map<int, CUstream_st>;
  if (is_legacy(stream)) return streams_of(current_device()).legacy;
  if (is_default(stream)) return own[current_device()];
  if (stream->is_destroyed) fail(program_failed, "a stream is used after cudaStreamDestroy");
  return *stream;
}

std::shared_ptr<capture> capture_of(cudaStream_t stream) {
  const auto lock = lock_device();
  return stream_at(stream).recording.lock();
}

cudaError_t spoil(capture& open, cudaError_t error = cudaErrorStreamCaptureUnsupported) {
  open.spoiled = true;
  return failure(error);
}

// The legacy stream would have to wait for captured work.
cudaError_t require_free_legacy_stream(cudaStream_t stream) {
  for (const auto& open : open_captures()) {
    if (is_legacy(stream) && open->holds_legacy_stream && open->device == current_device())
      return spoil(*open, cudaErrorStreamCaptureImplicit);
  }
  return cudaSuccess;
}

void join_capture(CUstream_st& stream, const std::shared_ptr<capture>& open) {
  if (stream.recording.lock() != open) stream.tips.clear();
  stream.recording = open;
  open->holds_legacy_stream |= stream.flags != cudaStreamNonBlocking;
}

// Whether all of the graph leads to these nodes.
bool is_joined(const CUgraph_st& graph, std::vector<std::size_t> tips) {
  std::vector<bool> reached(graph.nodes.size());
  while (!tips.empty()) {
    const std::size_t place = tips.back();
    tips.pop_back();
    if (!reached[place])
      tips.insert(tips.end(), graph.nodes[place]->after.begin(), graph.nodes[place]->after.end());
    reached[place] = true;
  }
  // A node that was added by hand need not.
  return std::all_of(graph.nodes.begin(), graph.nodes.end(),
                     [&](const auto& node) { return reached[node->place] || node->type.has_value(); });
}

}  // namespace

namespace upsweep::sim::detail {

bool use_per_thread_streams() { return default_is_per_thread = true; }

cudaError_t submit(cudaStream_t stream, action work) {
  const auto lock = lock_device();
  if (const cudaError_t error = require_free_legacy_stream(stream)) return error;
  CUstream_st& queue = stream_at(stream);
  if (const auto open = queue.recording.lock()) {
    if (open->spoiled) return failure(cudaErrorStreamCaptureInvalidated);
    queue.tips = {open->graph->add(std::move(work), queue.tips)->place};
    return cudaSuccess;
  }
  device_streams& device = streams_of(device_of(stream));
  const bool is_blocking = queue.flags != cudaStreamNonBlocking;
  if (is_blocking) queue.done.join(is_legacy(stream) ? device.blocking : device.legacy.done);
  const cudaError_t error = work(queue.done);
  if (is_blocking) device.blocking.join(queue.done);
  device.all.join(queue.done);
  return error ? failure(error) : cudaSuccess;
}

bool is_capturing(cudaStream_t stream) { return capture_of(stream) != nullptr; }

int device_of(cudaStream_t stream) { return is_default(stream) ? current_device() : stream->device; }

action record_of(cudaEvent_t event) {
  return [copy = *event](past& before) {
    *copy.reached = {before, {}, {}};
    *copy.time = std::chrono::steady_clock::now();
    return cudaSuccess;
  };
}

action wait_for(cudaEvent_t event) {
  return [reached = event->reached](past& before) {
    before.join(reached->done);
    return cudaSuccess;
  };
}

// The function may tell any thread that the stream has got this far.
action call_of(cudaHostFn_t function, void* data) {
  return [=](past& before) {
    host_waits_for(before);
    function(data);
    return cudaSuccess;
  };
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

void wait_for_device(int device) {
  const auto lock = lock_device();
  host_waits_for(streams_of(device).all);
}

}  // namespace upsweep::sim::detail

// No mode of capture allows it.
cudaError_t cudaDeviceSynchronize() {
  const auto lock = lock_device();
  cudaError_t result = cudaSuccess;
  for (const auto& open : open_captures()) {
    if (open->device == current_device()) result = spoil(*open);
  }
  if (result == cudaSuccess) wait_for_device(current_device());
  return result;
}

cudaError_t cudaStreamCreate(cudaStream_t* stream) {
  return cudaStreamCreateWithFlags(stream, cudaStreamDefault);
}
cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned flags) {
  return cudaStreamCreateWithPriority(stream, flags, 0);
}

cudaError_t cudaStreamCreateWithPriority(cudaStream_t* stream, unsigned flags, int priority) {
  if (!stream || flags > cudaStreamNonBlocking) return failure(cudaErrorInvalidValue);
  *stream = new CUstream_st{{}, flags, priority};
  return cudaSuccess;
}

cudaError_t cudaStreamGetFlags(cudaStream_t stream, unsigned* flags) {
  return answer(flags, is_default(stream) ? cudaStreamDefault : stream->flags);
}

cudaError_t cudaStreamGetPriority(cudaStream_t stream, int* priority) {
  return answer(priority, is_default(stream) ? 0 : stream->priority);
}

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
  if (is_default(stream)) return failure(cudaErrorInvalidResourceHandle);
  const auto lock = lock_device();
  stream_at(stream).is_destroyed = true;
  lasting<stream_state>().destroyed.push_back(stream);
  return cudaSuccess;
}

cudaError_t cudaStreamQuery(cudaStream_t stream) { return cudaStreamSynchronize(stream); }

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  if (const auto open = capture_of(stream)) return spoil(*open);
  return submit(stream, [](past& before) {
    host_waits_for(before);
    return cudaSuccess;
  });
}

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned /*flags*/) {
  if (!event) return failure(cudaErrorInvalidResourceHandle);
  const auto lock = lock_device();
  const auto open = event->reached->recording.lock();
  if (!open) return submit(stream, wait_for(event));
  if (is_legacy(stream)) return spoil(*open, cudaErrorStreamCaptureImplicit);
  CUstream_st& queue = stream_at(stream);
  join_capture(queue, open);
  for (const std::size_t tip : event->reached->tips) {
    if (std::find(queue.tips.begin(), queue.tips.end(), tip) == queue.tips.end()) queue.tips.push_back(tip);
  }
  return cudaSuccess;
}

cudaError_t cudaLaunchHostFunc(cudaStream_t stream, cudaHostFn_t function, void* data) {
  return submit(stream, call_of(function, data));
}

cudaError_t cudaEventCreate(cudaEvent_t* event, unsigned /*flags*/) {
  if (!event) return failure(cudaErrorInvalidValue);
  *event = new CUevent_st;
  return cudaSuccess;
}
cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned flags) {
  return cudaEventCreate(event, flags);
}
cudaError_t cudaEventDestroy(cudaEvent_t event) { return destroy(event); }
cudaError_t cudaEventQuery(cudaEvent_t event) { return cudaEventSynchronize(event); }

cudaError_t cudaEventSynchronize(cudaEvent_t event) {
  if (!event) return failure(cudaErrorInvalidResourceHandle);
  const auto lock = lock_device();
  host_waits_for(event->reached->done);
  return cudaSuccess;
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
  if (!event) return failure(cudaErrorInvalidResourceHandle);
  const auto lock = lock_device();
  if (!is_capturing(stream)) return submit(stream, record_of(event));
  const CUstream_st& queue = stream_at(stream);
  *event->reached = {{}, queue.recording, queue.tips};
  return cudaSuccess;
}

cudaError_t cudaEventElapsedTime(float* milliseconds, cudaEvent_t start, cudaEvent_t end) {
  if (!start || !end || !*start->time || !*end->time) return failure(cudaErrorInvalidResourceHandle);
  // On a GPU it succeeds only once both have happened.
  cudaEventSynchronize(start);
  cudaEventSynchronize(end);
  return answer(milliseconds, std::chrono::duration<float, std::milli>(**end->time - **start->time).count());
}

cudaError_t cudaStreamBeginCapture(cudaStream_t stream, cudaStreamCaptureMode mode) {
  static unsigned long long captures = 0;
  const auto lock = lock_device();
  if (is_legacy(stream)) return failure(cudaErrorStreamCaptureUnsupported);
  if (is_capturing(stream)) return failure(cudaErrorIllegalState);
  const auto& open = open_captures().emplace_back(std::make_shared<capture>());
  open->id = ++captures;
  open->mode = mode;
  join_capture(stream_at(stream), open);
  return cudaSuccess;
}

cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t* graph) {
  const auto lock = lock_device();
  const auto ended = capture_of(stream);
  if (!ended) return failure(cudaErrorIllegalState);
  open_captures().erase(std::find(open_captures().begin(), open_captures().end(), ended));
  const bool is_whole = !ended->spoiled && is_joined(*ended->graph, stream_at(stream).tips);
  if (graph) *graph = is_whole ? ended->graph.release() : nullptr;
  if (!is_whole)
    return failure(ended->spoiled ? cudaErrorStreamCaptureInvalidated : cudaErrorStreamCaptureUnjoined);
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
