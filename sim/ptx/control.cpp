// Branches, calls and exits.
#include <fmt/core.h>

#include "ptx/device_library.hpp"
#include "ptx/primitives.hpp"
#include "runtime/places.hpp"
#include "runtime/report.hpp"

namespace upsweep::sim::ptx {
namespace {

using flow = draft_instruction::flow;

const instruction* preempt(const instruction& in, context& c) {
  const site where = c.site_of(in);
  for_each_lane(c.active, [&](int lane) { c.owner->lanes[lane].where = where; });
  c.state->was_preempted = true;
  active->note_long_run(u64{jumps_of_a_long_run} * count_of(c.active));
  c.rest(false);
  return &in + in.number;
}

template <bool Wanted>
const instruction* branch(const instruction& in, context& c) {
  const u32 holds = lanes_of(c.at<u32>(in.operands[0]));
  const u32 taken = (Wanted ? holds : ~holds) & c.active;
  if (taken == 0) return &in + 1;
  if (taken != c.active && in.number > 0) {
    c.leave(taken, &in + in.number);
    return &in + 1;
  }
  if (taken != c.active) c.leave(c.active & ~taken, &in + 1);
  return jump(in, c);
}

const instruction* exit_thread(const instruction& in, context& c) {
  c.suspend();
  c.owner->live &= ~lane_set{c.active};
  for (activation* inside = c.call; inside->caller; inside = inside->caller) inside->lanes &= ~c.active;
  c.active = 0;
  return &in;
}

const instruction* trap(const instruction& in, context& c) {
  active->fail_in(c.first_at(in), "a kernel called __trap()");
  return &in;
}

const instruction* refuse_instruction(const instruction& in, context& c) {
  report_unsupported(c.site_of(in), active->launch, in.detail_as<std::string>());
}

void copy_locals(const context& c, u32 to_start, const std::vector<local_place>& to, u32 from_start,
                 const std::vector<local_place>& from) {
  for_each_lane(c.active, [&](int lane) {
    char* own = c.state->local + std::size_t{c.local_stride} * lane;
    for (std::size_t i = 0; i < std::min(to.size(), from.size()); ++i)
      std::memcpy(own + to_start + to[i].offset, own + from_start + from[i].offset,
                  std::min(to[i].bytes, from[i].bytes));
  });
}

void stop_call(const instruction& in, const context& c, const std::string& what, const char* help) {
  const thread& self = c.first_at(in);
  finding found =
      finding_by(self, fault::out_of_bounds, self.where, fmt::format("thread {} {}", self.rank, what));
  found.help = help;
  active->stop(std::move(found));
}

activation& activation_for(const instruction& in, const context& c, const function_code& callee) {
  auto& all = c.state->activations;
  activation* spare = nullptr;
  for (auto each = all.begin() + 1; each != all.end(); ++each) {
    if (each->lanes == 0) spare = &*each;
    if (each->lanes != 0 && each->caller == c.call && each->call == &in && each->code == &callee)
      return *each;
  }
  // A call takes room even if the function has no variables.
  const u32 start = c.call->local_start + c.call->code->local_bytes + 16;
  if (start + callee.local_bytes > c.local_stride) {
    stop_call(in, c, fmt::format("overflows its stack of {} KiB", c.local_stride >> 10),
              "recurse less deeply, or move large arrays to device memory");
  }
  activation& made = spare ? *spare : all.emplace_back();
  made = {&callee, c.call, &in, 0, c.call->depth + 1, start, c.site_of(in), std::move(made.frame)};
  made.frame.resize(callee.frame_bytes / narrow_bytes);
  return made;
}

const instruction* enter(const instruction& in, context& c, const function_code& callee) {
  activation& entered = activation_for(in, c, callee);
  copy_locals(c, entered.local_start, callee.parameters, c.call->local_start,
              in.detail_as<call_places>().arguments);
  entered.lanes |= c.active;
  c.call = &entered;
  c.limit = nullptr;
  return callee.instructions.data();
}

const instruction* call_directly(const instruction& in, context& c) {
  return enter(in, c, *in.detail_as<call_places>().callee);
}

// The lanes that hold another pointer make their call later.
const instruction* call_by_pointer(const instruction& in, context& c) {
  const auto* pointers = c.at<const function*>(in.operands[0]);
  const function* first = pointers[lowest(c.active)];
  u32 others = 0;
  for_each_lane(c.active, [&](int lane) { others |= u32{pointers[lane] != first} << lane; });
  if (others != 0) c.leave(others, &in);
  const auto found = running_kernel().functions.find(first);
  if (found == running_kernel().functions.end() || first->is_kernel)
    stop_call(in, c, "calls through a pointer that is no device function's",
              "take the address of a function, or make an object with virtual ones, on the device");
  return enter(in, c, found->second);
}

const instruction* return_to_caller(const instruction& /*in*/, context& c) {
  activation& left = *c.call;
  copy_locals(c, left.caller->local_start, left.call->detail_as<call_places>().results, left.local_start,
              left.code->results);
  left.lanes &= ~c.active;
  c.call = left.caller;
  c.limit = nullptr;
  return left.call + 1;
}

void lower_call(builder& b) {
  call_places places;
  std::size_t next = 0;
  const auto read_list = [&](std::vector<local_place>& into) {
    if (next == b.count() || b.at(next).is != operand::form::list) return;
    for (const operand& each : b.at(next++).parts) into.push_back(b.parameter_named(each));
  };
  read_list(places.results);
  const operand& target = b.at(next++);
  read_list(places.arguments);
  if (b.is_register(target)) {
    b.kernel.need_all_functions();
    b.kernel.code->makes_calls = true;
    return b.emit({.run = call_by_pointer,
                   .arguments = {b.read(target, b64)},
                   .detail = b.kernel.keep(std::move(places))});
  }
  const defined<function> callee = b.kernel.whole.find_function(b.source.in, target.name);
  if (!callee.is || callee.is->is_kernel) b.complain("'" + std::string(target.name) + "' is no function");
  const handler run = callee.is->text.empty() ? library_function(target.name, places) : call_directly;
  if (run == call_directly) {
    places.callee = &b.kernel.code_of(callee);
    b.kernel.code->makes_calls = true;
  }
  b.emit({.run = run, .detail = b.kernel.keep(std::move(places))});
}

void lower_table(builder& b) {
  const value index = b.read(0, b32);
  for (u32 number = 0; const int label : b.targets_named(b.at(1)))
    b.jump_if(b(equals<u32>, index, b.constant(number++)), true, label);
  b.emit({.run = trap, .then = flow::ends});
}

}  // namespace

const instruction* jump(const instruction& in, context& c) {
  return in.number <= 0 && --c.jumps_left == 0 ? preempt(in, c) : &in + in.number;
}

bool is_exit(const instruction& in) { return in.run == exit_thread; }

draft_instruction branch_on(value condition, bool wanted, int label) {
  return {.run = wanted ? branch<true> : branch<false>,
          .arguments = {condition},
          .number = label,
          .then = flow::may_jump};
}

void emit_return(builder& b) {
  b.emit({.run = b.source.is->is_kernel ? exit_thread : return_to_caller, .then = flow::ends});
}

void emit_refusal(builder& b, std::string construct) {
  b.emit({.run = refuse_instruction, .detail = b.kernel.keep(std::move(construct)), .then = flow::ends});
}

bool lower_control(builder& b) {
  const std::string_view name = b.name();
  if (name == "bra") {
    b.emit({.run = jump, .number = b.label_named(b.at(0)), .then = flow::jumps});
  } else if (name == "brx" && b.take("idx")) {
    lower_table(b);
  } else if (name == "call") {
    lower_call(b);
  } else if (name == "ret") {
    emit_return(b);
  } else if (name == "exit" || name == "trap" || name == "brkpt") {
    b.emit({.run = name == "exit" ? exit_thread : trap, .then = flow::ends});
  } else if (name == "nanosleep" || name == "prefetch" || name == "prefetchu" || name == "applypriority" ||
             name == "discard" || name == "pmevent" || name == "griddepcontrol" || name == "setmaxnreg" ||
             name == "createpolicy") {
    // These change only how long a kernel takes.
    while (!b.take_starting("").empty()) {
    }
  } else {
    return false;
  }
  b.take("uni");
  return true;
}

}  // namespace upsweep::sim::ptx
