// Streams, graphs and a framework's pool, as a user would bring them.
#pragma once

#include <algorithm>

#include "../../examples/gpu_runtime.hpp"
#include "suite.hpp"

class own_stream {
 public:
  own_stream() { EXPECT_EQ(cudaStreamCreateWithFlags(&stream_, cudaStreamNonBlocking), cudaSuccess); }
  own_stream(const own_stream&) = delete;
  ~own_stream() { EXPECT_EQ(cudaStreamDestroy(stream_), cudaSuccess); }

  cudaStream_t get() const { return stream_; }

 private:
  cudaStream_t stream_{};
};

class graph {
 public:
  template <class Work>
  graph(const own_stream& stream, const Work& work) : stream_(stream.get()) {
    EXPECT_EQ(cudaStreamBeginCapture(stream_, cudaStreamCaptureModeGlobal), cudaSuccess);
    work();
    EXPECT_EQ(cudaStreamEndCapture(stream_, &recorded_), cudaSuccess);
    EXPECT_EQ(cudaGraphInstantiate(&runnable_, recorded_, 0), cudaSuccess);
  }

  graph(const graph& original) : stream_(original.stream_) {
    EXPECT_EQ(cudaGraphClone(&recorded_, original.recorded_), cudaSuccess);
    EXPECT_EQ(cudaGraphInstantiate(&runnable_, recorded_, 0), cudaSuccess);
  }

  ~graph() {
    EXPECT_EQ(cudaGraphExecDestroy(runnable_), cudaSuccess);
    EXPECT_EQ(cudaGraphDestroy(recorded_), cudaSuccess);
  }

  void replay() const { EXPECT_EQ(cudaGraphLaunch(runnable_, stream_), cudaSuccess); }

 private:
  cudaStream_t stream_;
  cudaGraph_t recorded_{};
  cudaGraphExec_t runnable_{};
};

template <class T>
void overwrite(up::context& gpu, up::buffer<T>& array, const std::vector<T>& items) {
  EXPECT_EQ(cudaMemcpyAsync(array.data(), items.data(), items.size() * sizeof(T), cudaMemcpyHostToDevice,
                            gpu.stream()),
            cudaSuccess);
  gpu.wait();
}

// Its memory is aligned to only 16 bytes, and every word in it looks like a tile state of the first epoch.
class dirty_allocator : public up::allocator {
 public:
  void* allocate(std::size_t bytes, up::stream queue) override {
    if (is_dry_) return nullptr;
    const up::context gpu(queue);
    blocks_.emplace_back(gpu, std::vector<std::uint32_t>(4 + (bytes + 3) / 4, 1));
    lent_.push_back(blocks_.back().data() + 4);
    most_bytes_ = std::max(most_bytes_, bytes_ += bytes);
    return lent_.back();
  }

  void deallocate(void* memory, std::size_t bytes, up::stream /*queue*/) noexcept override {
    in_order_ = in_order_ && memory == lent_.back();
    lent_.pop_back();
    bytes_ -= bytes;
  }

  void run_dry(bool is_dry) { is_dry_ = is_dry; }
  int calls() const { return static_cast<int>(blocks_.size()); }
  std::size_t most_bytes() const { return most_bytes_; }
  bool got_all_back_in_order() const { return in_order_ && lent_.empty() && bytes_ == 0; }

 private:
  std::vector<up::buffer<std::uint32_t>> blocks_;
  std::vector<void*> lent_;
  std::size_t bytes_ = 0;
  std::size_t most_bytes_ = 0;
  bool in_order_ = true;
  bool is_dry_ = false;
};
