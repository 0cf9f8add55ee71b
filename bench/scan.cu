// Scans and reductions of a flat array.
#include <upsweep/reduce.hpp>

#include "inputs.hpp"
#include "peer.hpp"

namespace bench {

std::string peer_name() { return peer::name(); }

enum class scan_kind : std::uint8_t { inclusive, exclusive, beside_a_repeatable_one };

// The arrays start `in_skew` and `out_skew` items past an aligned address.
template <class T, scan_kind Kind = scan_kind::inclusive>
outcome sum_scan(std::int64_t n, int in_skew = 0, int out_skew = 0) {
  constexpr bool is_exclusive = Kind == scan_kind::exclusive;
  up::context gpu;
  const auto items = climbs<T>(gpu, n + in_skew);
  auto results = output<T>(gpu, n + out_skew);
  const T* in = items.data() + in_skew;
  T* out = results.data() + out_skew;
  const double ours = micros([&] {
    if constexpr (is_exclusive) {
      up::exclusive_scan(gpu, in, out, n);
    } else {
      up::inclusive_scan(gpu, in, out, n);
    }
  });
  const bool is_right = holds_for_all(gpu, n, [=] __device__(std::int64_t i) {
    return out[i] == climb<T>(in_skew, in_skew + i + !is_exclusive);
  });
  const int size = static_cast<int>(n);
  peer_time theirs;
  if constexpr (is_exclusive) {
    theirs = peer::exclusive_sum(in, out, size);
  } else if constexpr (Kind == scan_kind::beside_a_repeatable_one) {
    theirs = peer::repeatable_inclusive_sum(in, out, size);
  } else {
    theirs = peer::inclusive_sum(in, out, size);
  }
  return {2.0 * n * sizeof(T), ours, theirs, is_right};
}

template <class T>
outcome struct_scan() {
  constexpr std::int64_t n = large<step<T>>;
  up::context gpu;
  const auto items = steps<T>(gpu, n);
  auto results = output<step<T>>(gpu, n);
  const step<T>* in = items.data();
  step<T>* out = results.data();
  const double ours = micros([&] { up::inclusive_scan(gpu, in, out, n, compose{}); });
  const bool is_right = holds_for_all(gpu, n, [=] __device__(std::int64_t i) {
    const step<T> expected = i == 0 ? in[0] : compose{}(out[i - 1], in[i]);
    return out[i].a == expected.a && out[i].b == expected.b;
  });
  const peer_time theirs = peer::inclusive_scan(in, out, static_cast<int>(n), compose{});
  return {2.0 * n * sizeof(step<T>), ours, theirs, is_right};
}

template <class T>
outcome sum(std::int64_t n) {
  up::context gpu;
  const auto in = climbs<T>(gpu, n);
  auto out = output<T>(gpu, 1);
  const double ours = micros([&] { up::reduce(gpu, in, out, n); });
  const bool is_right = out.to_host()[0] == climb<T>(0, n);
  const peer_time theirs = peer::sum(in.data(), out.data(), static_cast<int>(n));
  return {1.0 * n * sizeof(T), ours, theirs, is_right};
}

void add_scan_cases(case_list& cases) {
  cases.insert(
      cases.end(),
      {
          {"scan/float", [] { return sum_scan<float>(large<float>); }},
          {"scan/float, beside a repeatable scan",
           [] { return sum_scan<float, scan_kind::beside_a_repeatable_one>(large<float>); }},
          {"scan/int32", [] { return sum_scan<std::int32_t>(large<float>); }},
          {"scan/float, exclusive", [] { return sum_scan<float, scan_kind::exclusive>(large<float>); }},
          {"scan/double", [] { return sum_scan<double>(large<double>); }},
          {"scan/int64", [] { return sum_scan<std::int64_t>(large<double>); }},
          {"scan/int8", [] { return sum_scan<std::int8_t>(large<std::int8_t>); }},
          {"scan/int16", [] { return sum_scan<std::int16_t>(large<std::int16_t>); }},
          {"scan/half", [] { return sum_scan<up::half>(large<up::half>); }},
          {"scan/pairs of float", struct_scan<float>},
          {"scan/pairs of double", struct_scan<double>},
          {"scan/pairs of uint64", struct_scan<std::uint64_t>},
          {"scan/float, both pointers off alignment", [] { return sum_scan<float>(large<float>, 1, 1); }},
          {"scan/float, pointers off by 4 and 12 bytes", [] { return sum_scan<float>(large<float>, 1, 3); }},
          {"scan/int8, pointers off by 1 and 7 bytes",
           [] { return sum_scan<std::int8_t>(large<std::int8_t>, 1, 7); }},
          {"reduce/float", [] { return sum<float>(large<float>); }},
          {"reduce/int32", [] { return sum<std::int32_t>(large<float>); }},
          {"reduce/double", [] { return sum<double>(large<double>); }},
          {"reduce/float, 2^20", [] { return sum<float>((1 << 20) - 3); }},
      });
  for (int log = 10; log <= 28; ++log)
    cases.push_back({"size/float scan, 2^" + std::to_string(log),
                     [log] { return sum_scan<float>((1 << log) - 3); }, "floats in an inclusive scan",
                     1.0 * (1 << log)});
}

}  // namespace bench
