// Compaction on the CPU: threads mark the items to keep, and then move them.
#pragma once

#include <upsweep/core/compaction_job.hpp>
#include <upsweep/host/scan.hpp>

namespace upsweep::detail {

// One bit for each of `n` items, and how many are set before each word of them.
class host_marks {
 public:
  struct word_of_marks {
    std::uint64_t bits;
    std::int64_t before;
  };

  template <class Test>
  host_marks(const char* verb, std::int64_t n, const Test& test)
      : n_(n), count_(n / 64 + 1), memory_(verb, count_) {
    for_each_word(true, [&](word_of_marks& marks, std::int64_t first, int size) {
      // Tests into bytes, and a fixed count of them, are what a compiler turns into vector code.
      std::uint8_t passed[64]{};
      if (size == 64) {
        for (int k = 0; k < 64; ++k) passed[k] = test(first + k);
      } else {
        for (int k = 0; k < size; ++k) passed[k] = test(first + k);
      }
      marks = pack(passed);
    });
    for (std::int64_t w = 0; w < count_; ++w) total_ += std::exchange(words()[w].before, total_);
  }

  std::int64_t total() const { return total_; }
  word_of_marks* words() const { return memory_.as<word_of_marks>(); }

  // For a position with some mark before it.
  std::int64_t last_before(std::int64_t position) const {
    std::int64_t w = position / 64;
    std::uint64_t bits = words()[w].bits & ((std::uint64_t{1} << position % 64) - 1);
    while (bits == 0) bits = words()[--w].bits;
    return 64 * w + (bits >> 32 != 0 ? 32 + highest_one(static_cast<word>(bits >> 32))
                                     : highest_one(static_cast<word>(bits)));
  }

  // Calls visit(word, its first item, its number of items), in order unless `in_parallel`.
  template <class Visit>
  void for_each_word(bool in_parallel, const Visit& visit) const {
    const std::int64_t each = in_parallel ? 1024 : count_;
    for_each_task(divide_up(count_, each), [&](std::int64_t task) {
      for (std::int64_t w = task * each; w < smaller(count_, (task + 1) * each); ++w)
        visit(words()[w], 64 * w, static_cast<int>(smaller<std::int64_t>(64, n_ - 64 * w)));
    });
  }

 private:
  // The bits and the count of 64 bytes that are 0 or 1. A product gathers eight of them, or their sum, in its
  // top byte. Plain x86-64 has no instruction that counts bits.
  static word_of_marks pack(const std::uint8_t (&bytes)[64]) {
    std::uint64_t bits = 0;
    std::uint64_t sums = 0;
    UPSWEEP_UNROLL
    for (int k = 0; k < 64; k += 8) {
      std::uint64_t eight = 0;
      std::memcpy(&eight, bytes + k, sizeof eight);
      bits |= (eight * 0x0102040810204080 >> 56) << k;
      sums += eight;
    }
    return {bits, static_cast<std::int64_t>(sums * 0x0101010101010101 >> 56)};
  }

  std::int64_t n_;
  std::int64_t count_;
  host_temporary<word_of_marks> memory_;
  std::int64_t total_ = 0;
};

// Moves the marked items of a word run by run, if that is faster than one by one.
template <class In, class Out>
bool move_dense_word(const In& in, std::int64_t first, std::uint64_t bits, const bounded_view<Out>& out,
                     std::int64_t rank) {
  if constexpr (is_array<In> && is_array<Out> && std::is_same_v<item_t<In>, item_t<Out>>) {
    if (rank + 64 > out.capacity || count_ones(bits) < 58) return false;
    std::uint64_t gaps = ~bits;
    for (int begin = 0; begin < 64; gaps &= gaps - 1) {
      const int end = gaps == 0 ? 64 : lowest_one(gaps);
      std::memmove(out.out.data + rank, in.data + first + begin, (end - begin) * sizeof(item_t<In>));
      rank += end - begin;
      begin = end + 1;
    }
    return true;
  } else {
    return false;
  }
}

template <class Job>
void move_marked(const char* verb, const Job& job, const host_marks& marks, std::int64_t n,
                 bool in_parallel) {
  const host_access access;
  marks.for_each_word(in_parallel, [&](const host_marks::word_of_marks& some, std::int64_t first, int size) {
    const auto move = [&](const auto& out, std::uint64_t bits, std::int64_t rank) {
      const auto move_one = [&](std::int64_t from, std::int64_t to) {
        if constexpr (Job::gives == compacted::places) {
          write_converted(access, out.out, to, from);
        } else {
          write_converted(access, out.out, to, access.read(job.in, from));
        }
      };
      if (Job::gives != compacted::places && move_dense_word(job.in, first, bits, out, rank)) return;
      for (; bits != 0 && rank < out.capacity; bits &= bits - 1) move_one(first + lowest_one(bits), rank++);
    };
    if constexpr (Job::gives == compacted::runs) {
      std::int64_t rank = some.before - 1;
      for (std::uint64_t bits = some.bits; bits != 0 && rank < job.others.capacity; bits &= bits - 1, ++rank)
        if (const std::int64_t head = first + lowest_one(bits); head > 0)
          write_converted(access, job.others.out, rank, head - marks.last_before(head));
    } else if (Job::writes_others && size > 0) {
      // The rejected go first, since the kept may overwrite them.
      move(job.others, ~some.bits & ~std::uint64_t{0} >> (64 - size), first - some.before);
    }
    move(job.kept, some.bits, some.before);
  });
  if (const std::int64_t excess =
          job.finish(access, marks.total(), marks.total() > 0 ? marks.last_before(n) : 0, n))
    fail(verb, too_many_kept, printable(excess));
}

template <class Job>
void run_compaction(host_t /*who*/, const char* verb, const Job& job, const overwriting& in_place) {
  const std::int64_t n = job.n.get();
  const host_marks marks(verb, n, [&](std::int64_t i) -> bool {
    const host_access access;
    if constexpr (keeps_flagged<typename Job::keep_type>) {
      return access.read(job.keep.flags, i);
    } else if constexpr (std::is_same_v<typename Job::keep_type, keep_changes>) {
      return i == 0 || !are_equal(access.read(job.in, i - 1), access.read(job.in, i));
    } else {
      const auto item = access.read(job.in, i);
      return static_cast<bool>(job.keep.predicate(item));
    }
  });
  move_marked(verb, job, marks, n, !in_place.is_possible);
}

// The heads of the runs.
struct host_runs : computed_view<bool> {
  const host_marks::word_of_marks* words;

  template <class Access>
  UPSWEEP_INLINE bool at(const Access& /*access*/, std::int64_t i) const {
    return (words[i / 64].bits >> i % 64 & 1) != 0;
  }
};

// Keeps each run's last result.
template <class Out>
struct host_run_ends : computed_view<item_t<Out>> {
  Out out;
  host_runs heads;
  std::int64_t n;

  template <class Access, class T>
  UPSWEEP_INLINE void put(const Access& access, std::int64_t i, const T& result) const {
    if (i + 1 < n && !heads.at(access, i + 1)) return;
    const auto& some = heads.words[i / 64];
    access.write(out, some.before + count_ones(some.bits << (63 - i % 64)) - 1, result);
  }
};

template <class Rule, class Keys, class In, class KeysOut, class Out, class Count>
void run_runs(host_t who, const char* verb, const runs_job<Rule, Keys, In, KeysOut, Out, Count>& job) {
  const std::int64_t n = job.n.get();
  const changes<Keys> starts{{}, job.keys};
  const host_marks marks(verb, n, [&](std::int64_t i) { return i == 0 || starts.at(host_access{}, i); });
  if constexpr (!is_discard<Out>) {
    const host_runs heads{{}, marks.words()};
    const host_run_ends<bounded_view<Out>> ends{{}, job.out, heads, n};
    run_scan(who, verb, make_job(job.rule, job.in, ends), marked_shape<host_runs>{{n, 0, false}, heads, {n}},
             direction<false>{});
  }
  using first_keys = compaction_job<compacted::items, Keys, keep_changes, KeysOut, discard_t, Count>;
  move_marked(verb, first_keys{job.keys, {}, job.keys_out, with_bound(discard), job.count, job.n}, marks, n,
              true);
  if (job.out.overflows(marks.total())) fail(verb, too_many_kept, printable(marks.total()));
}

}  // namespace upsweep::detail
