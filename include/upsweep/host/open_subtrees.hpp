// The promised order over a sequence of equal, aligned subtrees that arrive one at a time.
#pragma once

#include <upsweep/core/tree.hpp>

namespace upsweep::detail {

template <class T, bool Certain>
class open_subtrees {
 public:
  explicit open_subtrees(const prefix<T, Certain>& start) : result_(start) {}

  // The result of all that has been pushed.
  const prefix<T, Certain>& result() const { return result_; }

  // The balanced tree of all that has been merged, after a power of two of subtrees.
  const T& total() const { return subtrees_[0].value; }

  template <class Op>
  bounds<T, Certain> push(const T& total, const Op& op) {
    const prefix<T, Certain> before = result_;
    before_[open_].value = before;
    merge(total, op);
    result_ = {before_[open_ - 1].value.then(op, subtrees_[open_ - 1].value), true};
    return {before, result_.value};
  }

  // A push that keeps no result.
  template <class Op>
  void merge(T total, const Op& op) {
    for (std::uint64_t m = pushed_++; (m & 1) != 0; m >>= 1) total = op(subtrees_[--open_].value, total);
    subtrees_[open_++].value = total;
  }

 private:
  prefix<T, Certain> result_;
  slot<T> subtrees_[64];
  slot<prefix<T, Certain>> before_[64];
  std::uint64_t pushed_ = 0;
  int open_ = 0;
};

}  // namespace upsweep::detail
