#include "ptx/device_library.hpp"

#include <fmt/printf.h>

#include "ptx/addresses.hpp"
#include "ptx/builder.hpp"
#include "runtime/places.hpp"

namespace upsweep::sim::ptx {
namespace {

// One lane's view of a call.
class caller {
 public:
  caller(const instruction& in, const context& c, int lane)
      : self(c.arrive(lane, c.site_of(in))), in_(in), c_(c) {}

  [[nodiscard]] u64 argument(std::size_t place) const {
    u64 bits = 0;
    const local_place from = in_.detail_as<call_places>().arguments[place];
    std::memcpy(&bits, locals() + from.offset, std::min<u32>(from.bytes, 8));
    return bits;
  }
  void answer(u64 bits) const {
    for (const local_place to : in_.detail_as<call_places>().results)
      std::memcpy(locals() + to.offset, &bits, std::min<u32>(to.bytes, 8));
  }
  template <class T>
  T next(u64& address) const {
    address = round_up(address, sizeof(T)) + sizeof(T);
    T read;
    std::memcpy(static_cast<void*>(&read),
                locate_one(in_, c_, self.lane, space::generic, address - sizeof(T), sizeof(T), use::reads).at,
                sizeof read);
    return read;
  }
  [[nodiscard]] std::string text_at(u64 address) const {
    if (address == 0) return "(null)";
    std::string text;
    while (const char letter = next<char>(address)) text += letter;
    return text;
  }

  thread& self;

 private:
  [[nodiscard]] char* locals() const {
    return c_.state->local + std::size_t{c_.local_stride} * self.lane + c_.call->local_start;
  }

  const instruction& in_;
  const context& c_;
};

std::string format_one(const caller& call, std::string rule, u64& arguments) {
  for (std::size_t star = 0; (star = rule.find('*')) != std::string::npos;)
    rule.replace(star, 1, std::to_string(call.next<int>(arguments)));
  const auto is_one_of = [&](std::string_view letters) { return letters.find(rule.back()) != letters.npos; };
  try {
    if (rule.back() == '%') return "%";
    if (is_one_of("aAeEfFgG")) return fmt::sprintf(rule, call.next<double>(arguments));
    if (rule.back() == 's') return fmt::sprintf(rule, call.text_at(call.next<u64>(arguments)));
    if (rule.back() == 'p') return fmt::sprintf(rule, call.next<const void*>(arguments));
    if (rule.find_first_of("lzjt") != std::string::npos) return fmt::sprintf(rule, call.next<s64>(arguments));
    return fmt::sprintf(rule, call.next<int>(arguments));
  } catch (const fmt::format_error&) {
    return rule;
  }
}

void print(const caller& call) {
  const std::string format = call.text_at(call.argument(0));
  u64 arguments = call.argument(1);
  std::string text;
  int count = 0;
  for (std::size_t at = 0; at < format.size(); ++at) {
    const std::size_t end =
        format[at] == '%' ? format.find_first_not_of("#0123456789 +-.*hlLzjt", at + 1) : std::string::npos;
    if (end == std::string::npos) {
      text += format[at];
      continue;
    }
    text += format_one(call, format.substr(at, end + 1 - at), arguments);
    count += format[end] != '%';
    at = end;
  }
  active->print(call.self, text);
  call.answer(count);
}

void fail_assertion(const caller& call) {
  // __FILE__ may have lost the folder that upsweep-check built in.
  const std::vector<source_line> lines = lines_of(call.self.where);
  const auto line = static_cast<int>(call.argument(2));
  const std::string file =
      !lines.empty() && lines[0].line == line ? lines[0].file : call.text_at(call.argument(1));
  active->fail_in(call.self,
                  fmt::format("{}:{}: assertion `{}` failed", file, line, call.text_at(call.argument(0))));
}

void allocate_on_heap(const caller& call) {
  active->result.uses_heap = true;
  const allocation* made =
      allocate(std::max<u64>(call.argument(0), 1), cudaMemoryTypeDevice, active->launch.device);
  call.answer(made ? reinterpret_cast<u64>(made->start) : 0);
}

void free_on_heap(const caller& call) {
  active->result.uses_heap = true;
  active->result.freed.push_back(std::bit_cast<void*>(call.argument(0)));
}

template <void (*Function)(const caller&)>
const instruction* call_in_each_lane(const instruction& in, context& c) {
  ++c.state->stores;
  for_each_lane(c.active, [&](int lane) { Function(caller(in, c, lane)); });
  return &in + 1;
}

}  // namespace

handler library_function(std::string_view name, const call_places& places) {
  const std::size_t count = places.arguments.size();
  if (name == "vprintf" && count == 2) return call_in_each_lane<print>;
  if (name == "__assertfail" && count == 5) return call_in_each_lane<fail_assertion>;
  if (name == "malloc" && count == 1) return call_in_each_lane<allocate_on_heap>;
  if (name == "free" && count == 1) return call_in_each_lane<free_on_heap>;
  if (name.starts_with("__cudaCDP"))
    throw unsupported{"a launch or another runtime call from a kernel (" + std::string(name) + ")"};
  throw unsupported{"the device function " + demangle(std::string(name)) + ", which has no PTX"};
}

}  // namespace upsweep::sim::ptx
