// Runs one launch, some lanes of one warp at a time, in an order that depends only on the seed.
// Lanes run until they wait for others, touch atomic or volatile memory, or exit.
#pragma once

#include <upsweep_sim/settings.hpp>

#include <optional>

#include "runtime/cost_meter.hpp"
#include "runtime/finding.hpp"
#include "runtime/machine.hpp"
#include "runtime/random.hpp"

namespace upsweep::sim::detail {

class checker;
struct allocation;

struct allocation_use {
  allocation* of;
  bool is_read;
  bool is_written;
};

struct outcome {
  std::vector<finding> findings;  // that ended the run, or were judged after it
  std::vector<finding> passed;    // that the run went on from
  std::string printed;
  std::string failure;  // a failed assertion or a trap
  std::string refusal;  // why a GPU would not have started the kernel
  bool is_complete = false;
  bool is_out_of_time = false;
  cost counted;
  std::uint64_t steps = 0;
  bool uses_heap = false;
  std::vector<void*> freed;                         // by the kernel, which takes effect when a run is kept
  std::optional<std::vector<allocation_use>> used;  // only the PTX route knows
};

// Runs to the end, or to a fault that no thread can get past. `checks` may be null.
outcome run_launch(const kernel_launch& launch, const settings& chosen, std::uint64_t seed, checker* checks);

class scheduler {
 public:
  scheduler(const kernel_launch& launch, const settings& chosen, std::uint64_t seed, checker* checks);
  scheduler(const scheduler&) = delete;
  scheduler& operator=(const scheduler&) = delete;
  ~scheduler();

  void run();

  // Lanes that stop running to let others run. Those that spin rest until a later turn of their block.
  void rest(warp& owner, lane_set lanes, bool spin);
  // After a write that others may be waiting for, other blocks often get to run.
  void note_signal();
  // The lanes that are about to rest have run for long: for so many accesses, or turns of a loop, in all.
  void note_long_run(std::uint64_t work) { steps_ += work / 8; }
  // Whether this read shows that the thread spins.
  bool polled(thread& self, const volatile void* address, std::uint64_t value);
  void note_progress() { last_progress_ = steps_; }
  // Ends the launch; the running lanes, if there are any, never resume.
  void stop(std::optional<finding> why);
  // The same for a fault that hardware gets past, unless the user wants to go on.
  void found(finding fault);
  // The same for a failed assertion or a trap.
  void fail_in(const thread& self, const std::string& why);
  // A launch may be run several times, so its text is kept until it has been judged.
  void print(const thread& self, const std::string& text);
  [[nodiscard]] std::uint64_t steps() const { return steps_; }

  const kernel_launch& launch;
  const settings chosen;
  checker* const checks;
  random_source random;
  cost_meter meter;
  outcome result;

 private:
  block& pick_block();
  void start_cluster();
  void end_block(block& ended);
  void take_turn(block& current);
  void run_warp(block& current, warp& lanes);
  void retire(warp& owner, lane_set exited);
  void look_at_clock();
  void look_for_cycle(thread& suspended);
  void after_idle_turn(block& idle);
  [[nodiscard]] std::uint64_t idle_turns_of(const block& resident) const;

  std::uint64_t run_;
  dim3 clusters_;  // a block that is launched in none is a cluster by itself
  std::uint64_t started_ = 0;
  // Cluster `(started_ * order_stride_ + order_offset_) % volume(clusters_)` starts next.
  std::uint64_t order_stride_ = 1;
  std::uint64_t order_offset_ = 0;
  std::size_t room_;
  std::size_t most_room_;
  std::vector<block*> resident_;
  block* hog_ = nullptr;  // on an unfair device, the waiting block that keeps all others from running
  std::uint64_t steps_ = 0;
  std::uint64_t last_progress_ = 0;  // the step at which a thread last exited, or met something new
  std::uint64_t turn_end_ = 0;
  bool stopped_ = false;
};

// The scheduler of the launch in progress.
inline scheduler* active = nullptr;

}  // namespace upsweep::sim::detail
