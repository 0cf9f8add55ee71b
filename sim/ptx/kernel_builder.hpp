// Gathers what a kernel's functions share while they are lowered: constants, shared variables and each other.
#pragma once

#include "ptx/program.hpp"

namespace upsweep::sim::ptx {

std::unique_ptr<kernel_code> build_kernel(program& whole, defined<function> entry);

class kernel_builder {
 public:
  explicit kernel_builder(program& whole) : whole(whole) {}

  // These give offsets in the pool.
  u32 constant(u64 bits, int bytes);
  u32 launch_constant(u32 source_offset, type of, bool is_a_size);

  u32 shared_address(const declaration& variable);
  // It is lowered later, if it has not been.
  const function_code& code_of(defined<function> callee);
  // A call through a pointer may go to any.
  void need_all_functions();
  void build(defined<function> entry);

  template <class T>
  const T* keep(T detail) {
    auto kept = std::make_shared<const T>(std::move(detail));
    code->details.push_back(kept);
    return kept.get();
  }

  program& whole;
  std::unique_ptr<kernel_code> code = std::make_unique<kernel_code>();

 private:
  u32 add_constant(u64 bits, int bytes);

  std::map<std::pair<u64, int>, u32> constants_;
  std::map<const char*, u32> shared_addresses_;
  std::vector<variable> shared_variables_;
  u64 shared_end_ = 2 * shared_gap + most_shared_bytes;
  std::vector<defined<function>> waiting_;
};

}  // namespace upsweep::sim::ptx
