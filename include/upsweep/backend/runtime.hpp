// The host's half of the seam for HIP's runtime and for CUDA's, which the simulator also provides.
#pragma once

#include <upsweep/backend/vendor_runtime.hpp>

#if UPSWEEP_HAS_DEVICE
namespace upsweep {
inline namespace UPSWEEP_BACKEND {
namespace backend {

inline constexpr status out_of_memory = UPSWEEP_RUNTIME(ErrorMemoryAllocation);

// Also takes the error off the runtime's record, so that the caller's next check does not meet it again.
UPSWEEP_HIDDEN inline const char* take_error(status code) {
  static_cast<void>(UPSWEEP_RUNTIME(GetLastError)());
  return UPSWEEP_RUNTIME(GetErrorString)(code);
}

// For a call whose failure is no error, or cannot be reported.
UPSWEEP_HIDDEN inline bool succeeds(status code) {
  if (code != success) take_error(code);
  return code == success;
}

// ---- Devices ----

struct device_facts {
  int device = 0;
  int multiprocessors = 0;
  int shared_bytes_per_multiprocessor = 0;
  int memory_bus_bits = 0;
  bool has_pools = false;
  bool reads_pageable_memory = false;
};

// Of the calling thread's device.
inline status query_device(device_facts& facts) {
  if (const status code = UPSWEEP_RUNTIME(GetDevice)(&facts.device)) return code;
  const auto query = [&](int& value, auto attribute) {
    return UPSWEEP_RUNTIME(DeviceGetAttribute)(&value, attribute, facts.device);
  };
  const auto has = [&](auto attribute) {
    int value = 0;
    return succeeds(query(value, attribute)) && value != 0;
  };
  facts.has_pools = has(memory_pools);
  facts.reads_pageable_memory = has(pageable_memory_access);
  succeeds(query(facts.memory_bus_bits, memory_bus_width));
  if (const status code = query(facts.multiprocessors, multiprocessor_count)) return code;
  return query(facts.shared_bytes_per_multiprocessor, shared_bytes_of_each);
}

inline status set_device(int device) { return UPSWEEP_RUNTIME(SetDevice)(device); }

// ---- Graphs ----

struct capture {
  std::uint64_t id = 0;  // 0 unless the stream is being captured
  graph recorded{};
};

inline status query_capture(stream queue, capture& found) {
  UPSWEEP_RUNTIME(StreamCaptureStatus) state = UPSWEEP_RUNTIME(StreamCaptureStatusNone);
  unsigned long long sequence = 0;
  const status code = capture_info(queue, state, sequence, found.recorded);
  found.id = state == UPSWEEP_RUNTIME(StreamCaptureStatusNone) ? 0 : sequence + 1;
  return code;
}

// By default a capture, on any stream, forbids allocating and waiting. Ours is never part of its work.
template <class Call>
status despite_capture(Call call) {
  UPSWEEP_RUNTIME(StreamCaptureMode) mode = UPSWEEP_RUNTIME(StreamCaptureModeRelaxed);
  static_cast<void>(UPSWEEP_RUNTIME(ThreadExchangeStreamCaptureMode)(&mode));
  const status code = call();
  static_cast<void>(UPSWEEP_RUNTIME(ThreadExchangeStreamCaptureMode)(&mode));
  return code;
}

// ---- Streams and events ----

using event = UPSWEEP_RUNTIME(Event_t);

// Whether the handle names another stream in each thread.
inline bool is_per_thread(stream queue) {
  return queue == UPSWEEP_RUNTIME(StreamPerThread) || (default_is_per_thread && queue == stream{});
}

inline status wait(stream queue) {
  return despite_capture([&] { return UPSWEEP_RUNTIME(StreamSynchronize)(queue); });
}

// Runs work(queue) on a stream that no other waits for, and waits for that.
template <class Work>
status run_aside(Work work) {
  return despite_capture([&] {
    stream queue{};
    if (const status code =
            UPSWEEP_RUNTIME(StreamCreateWithFlags)(&queue, UPSWEEP_RUNTIME(StreamNonBlocking)))
      return code;
    const status code = work(queue);
    const status waited = wait(queue);
    static_cast<void>(UPSWEEP_RUNTIME(StreamDestroy)(queue));
    return code != success ? code : waited;
  });
}

inline status create_event(event& made) {
  return UPSWEEP_RUNTIME(EventCreateWithFlags)(&made, UPSWEEP_RUNTIME(EventDisableTiming));
}
inline status destroy_event(event old) { return UPSWEEP_RUNTIME(EventDestroy)(old); }
inline status record(event mark, stream queue) { return UPSWEEP_RUNTIME(EventRecord)(mark, queue); }
inline status queue_behind(event mark, stream queue) {
  return UPSWEEP_RUNTIME(StreamWaitEvent)(queue, mark, 0);
}

inline status wait(event mark) {
  return despite_capture([&] { return UPSWEEP_RUNTIME(EventSynchronize)(mark); });
}

inline bool has_happened(event mark) {
  return succeeds(despite_capture([&] { return UPSWEEP_RUNTIME(EventQuery)(mark); }));
}

// ---- Memory ----

inline status allocate(void*& memory, std::size_t bytes) {
  return despite_capture([&] { return UPSWEEP_RUNTIME(Malloc)(&memory, bytes); });
}

// Waits for the whole device first, unless the memory came from a pool.
inline status deallocate(void* memory) {
  return despite_capture([&] { return UPSWEEP_RUNTIME(Free)(memory); });
}

// These two need a device with pools.
inline status allocate_in_order(void*& memory, std::size_t bytes, stream queue) {
  return despite_capture([&] { return UPSWEEP_RUNTIME(MallocAsync)(&memory, bytes, queue); });
}

inline status deallocate_in_order(void* memory, stream queue) {
  return despite_capture([&] { return UPSWEEP_RUNTIME(FreeAsync)(memory, queue); });
}

// Host memory that kernels can write.
inline status allocate_shared_with_host(void*& memory, std::size_t bytes) {
  return despite_capture([&] { return allocate_pinned(&memory, bytes); });
}

inline status deallocate_shared_with_host(void* memory) {
  return despite_capture([&] { return free_pinned(memory); });
}

// The runtime's own call for this spoils every capture that is under way, and freeing memory spoils none.
inline status wait_for_device() {
  void* memory = nullptr;
  if (allocate(memory, 1) == success) return deallocate(memory);
  take_error(out_of_memory);
  return UPSWEEP_RUNTIME(DeviceSynchronize)();
}

enum class reach : std::uint8_t { mapped, pageable, another_device };

// How the calling thread's device stands to an address.
inline reach reach_of(const void* address) {
  pointer_attributes found{};
  if (!succeeds(UPSWEEP_RUNTIME(PointerGetAttributes)(&found, address))) return reach::pageable;
  if (found.devicePointer != nullptr) return reach::mapped;
  return is_device_memory(found) ? reach::another_device : reach::pageable;
}

inline status zero(void* memory, std::size_t bytes, stream queue) {
  return UPSWEEP_RUNTIME(MemsetAsync)(memory, 0, bytes, queue);
}

inline status copy(void* to, const void* from, std::size_t bytes, stream queue) {
  return UPSWEEP_RUNTIME(MemcpyAsync)(to, from, bytes, UPSWEEP_RUNTIME(MemcpyDefault), queue);
}

#undef UPSWEEP_RUNTIME

}  // namespace backend
}  // namespace UPSWEEP_BACKEND
}  // namespace upsweep
#endif
