// One rank's part in a scan over shards: sum its subtrees, share the sums, and scan each subtree from the
// result before it.
#pragma once

#include <cstring>
#include <optional>
#include <upsweep/ranks/communicator.hpp>
#include <upsweep/reduce.hpp>

namespace upsweep::detail {

inline void copy_and_wait(host_t /*who*/, const char* /*verb*/, void* to, const void* from,
                          std::size_t bytes) {
  if (bytes > 0) std::memcpy(to, from, bytes);
}

template <class Body>
void run_once(host_t /*who*/, const char* /*verb*/, const Body& body) {
  body(0);
}

#if UPSWEEP_HAS_DEVICE
inline void copy_and_wait(context& gpu, const char* verb, void* to, const void* from, std::size_t bytes) {
  gpu.detail_wait(verb, to, from, bytes);
}

template <class Body>
UPSWEEP_HIDDEN void run_once(context& gpu, const char* verb, const Body& body) {
  for_each_index(gpu, verb, 1, body);
}
#endif

template <class Out, class Value>
struct write_one {
  Out* place;
  Value value;

  UPSWEEP_INLINE void operator()(std::int64_t /*thread*/) const { *place = convert<Out>(value); }
};

// Making one is the collective step. It leaves the result at the end of every subtree with every rank.
template <class Who, class In, class Out, class Op, class Init>
class UPSWEEP_HIDDEN sharded_scan {
  static_assert(is_array<In> && is_array<Out>, "upsweep: a shard is a pointer, a buffer or a container");
  using item = item_t<Out>;
  using value = combined_t<Op, accumulator_t<item_t<In>, item>>;
  using start_type = decltype(first_prefix<value>(std::declval<Op>(), std::declval<Init>()));

 public:
  sharded_scan(const char* verb, Who& who, MPI_Comm handle, In in, Out out, extent n, bool reduces, Op op,
               Init init)
      : verb_(verb),
        who_(who),
        in_(in),
        out_(out),
        op_(op),
        init_(init),
        ranks_(verb, handle),
        subtrees_(ranks_.run_together([&] { return checked_length(n, reduces); })),
        first_(subtrees_.firsts[ranks_.rank()]),
        end_(subtrees_.firsts[ranks_.rank() + 1]),
        results_(subtrees_.count(), blank<slot<value>>()) {
    ranks_.run_together([&] {
      sum_own_subtrees();
      return 0;
    });
    ranks_.share(subtrees_, results_.data(), bytes_of<value>);
    fold_sums();
  }

  template <bool Exclusive>
  void write_scan() const {
    for (std::int64_t b = first_; b < end_; ++b) {
      const auto scan_from = [&](const auto& start) {
        call_scan<Exclusive, Exclusive>(verb_, who_, view_of(in_.data + place(b)),
                                        split_output(view_of(out_.data + place(b))), subtrees_.size(b), op_,
                                        start);
      };
      b == 0 ? scan_from(init_) : scan_from(results_[b - 1].value);
      // The last item may complete a larger subtree, which began on another rank.
      if (!Exclusive) write(place(b) + subtrees_.size(b) - 1, results_[b].value);
    }
  }

  void write_total() const {
    if (results_.empty()) return write(0, result_of_nothing<item, Op>(init_));
    write(0, results_.back().value);
  }

 private:
  std::int64_t checked_length(extent given, bool reduces) {
    const std::int64_t n = given.checked(verb_, "n");
    const footprint read = inspect<plain_t<Who>>(verb_, "in", in_, n);
    const footprint written = inspect_output<plain_t<Who>>(verb_, "out", out_, reduces ? 1 : n);
    reduces ? require_apart(verb_, written, read) : require_same_or_apart(verb_, written, read);
    scope_.emplace(who_, verb_, footprints{read}, footprints{written});
    return n;
  }

  std::int64_t place(std::int64_t subtree) const {
    return subtrees_.start(subtree) - subtrees_.start(first_);
  }

  void sum_own_subtrees() {
    const auto memory = temporary<value>(who_, verb_, end_ - first_);
    value* const sums = memory.template as<value>();
    for (std::int64_t b = first_; b < end_; ++b)
      call_scan<false, false>(verb_, who_, view_of(in_.data + place(b)),
                              with_total(discard, sums + (b - first_)), subtrees_.size(b), op_, no_init{});
    copy_and_wait(who_, verb_, results_.data() + first_, sums, (end_ - first_) * sizeof(value));
  }

  void fold_sums() {
    const std::int64_t count = subtrees_.count();
    const auto stops = temporary<std::int64_t>(who_, verb_, count);
    const auto values = temporary<value>(who_, verb_, 2 * count);
    value* const sums = values.template as<value>();
    copy_and_wait(who_, verb_, stops.template as<void>(), subtrees_.stops.data(),
                  count * sizeof(std::int64_t));
    copy_and_wait(who_, verb_, sums, results_.data(), count * sizeof(value));
    run_once(who_, verb_,
             fold_shard_subtrees<value, Op, start_type>{stops.template as<std::int64_t>(),
                                                        sums,
                                                        sums + count,
                                                        count,
                                                        {op_},
                                                        first_prefix<value>(op_, init_)});
    copy_and_wait(who_, verb_, results_.data(), sums + count, count * sizeof(value));
  }

  template <class T>
  void write(std::int64_t i, const T& result) const {
    run_once(who_, verb_, write_one<item, T>{out_.data + i, result});
  }

  const char* verb_;
  Who& who_;
  In in_;
  Out out_;
  Op op_;
  Init init_;
  std::optional<call_scope<Who>> scope_;
  communicator ranks_;
  shard_subtrees subtrees_;
  std::int64_t first_;
  std::int64_t end_;
  std::vector<slot<value>> results_;  // the subtrees' sums, until they are folded
};

}  // namespace upsweep::detail
