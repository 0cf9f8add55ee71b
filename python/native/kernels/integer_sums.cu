// Sums of integers and of times. Integers wrap around, so a wider sum has a narrower one in its low bits.
#include "scans.hpp"

namespace upsweep::python {
inline namespace UPSWEEP_BACKEND {
namespace {

#if UPSWEEP_HAS_DEVICE
struct at_most {
  std::uint8_t most;

  UPSWEEP_INLINE std::uint8_t operator()(std::uint8_t byte) const { return smaller(byte, most); }
};

bool try_flat_scan(const arranged_scan& scan) {
  const auto run = [&](const auto& in, auto out) {
    inclusive_scan(scan.c.who, in, scan.out.items<type_in<decltype(out)>>(), scan.shape.length);
  };
  const dtype type = scan.in.type;
  const bool widens = scan.out.item_bytes() == 8;
  if (have_same_bits(type, scan.meaning)) {
    with_type(word_types{}, scan.in.as_bits().type,
              [&](auto tag) { run(scan.in.items<const type_in<decltype(tag)>>(), tag); });
  } else if (widens && type == dtype::int32) {
    run(scan.in.items<const std::int32_t>(), type_tag<index>{});
  } else if (widens && (type == dtype::uint8 || type == dtype::boolean)) {
    const auto most = static_cast<std::uint8_t>(type == dtype::boolean ? 1 : 255);
    run(transform(scan.in.items<const std::uint8_t>(), at_most{most}), type_tag<index>{});
  } else {
    return false;
  }
  return true;
}
#else
struct plus_of_times : built_in<plus_of_times> {
  static index apply(index a, index b) {
    return a == not_a_time || b == not_a_time ? not_a_time : plus{}(a, b);
  }
  template <class T>
  static T identity_of() {
    return 0;
  }
};
#endif

}  // namespace

void run_integer_sums(const arranged_scan& scan) {
#if UPSWEEP_HAS_DEVICE
  if (is_plain_flat_scan(scan) && try_flat_scan(scan)) return;
#else
  if (scan.meaning == dtype::time) {
    arranged_scan of_counts = scan;
    of_counts.in.type = of_counts.out.type = of_counts.meaning = dtype::int64;
    return run_chosen<index, plus_of_times>(of_counts);
  }
#endif
  const dtype type = scan.in.type;
  const auto rule = chosen_rule<index, plus>::of(scan);
  if (scan.gives != outputs::totals && larger(scan.out.item_bytes(), scan.in.item_bytes()) < 8) {
    const auto narrow = chosen_rule<std::int32_t, plus>::of(scan);
    if (!scan.try_strided<std::int32_t, false>(narrow)) scan.scan_with<std::int32_t>(narrow);
    return;
  }
  if (scan.try_strided_either<index>(rule)) return;
  if (scan.gives != outputs::totals) return scan.scan_with<index>(rule);
  // A reduction only reads, so the width of its items in shared memory decides its speed.
  if (type == dtype::boolean || type == dtype::uint8) {
    arranged_scan of_bytes = scan;
    of_bytes.in.type = of_bytes.meaning = dtype::uint8;
    return of_bytes.reduce_with<std::uint8_t, index>(rule);
  }
  if (is_integer(type) && type != dtype::uint32 && scan.in.item_bytes() <= 4) {
    arranged_scan of_words = scan;
    of_words.meaning = dtype::int32;
    return of_words.reduce_with<std::int32_t, index>(rule);
  }
  scan.reduce_with<index, index>(rule);
}

}  // namespace UPSWEEP_BACKEND
}  // namespace upsweep::python
