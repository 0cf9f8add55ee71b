// The right answers, from plain loops that share no code with the library.
#pragma once

#include <cmath>
#include <cstdint>
#include <optional>
#include <type_traits>
#include <vector>

#include "reference_operators.hpp"

namespace reference {

template <class T>
struct optional_of {
  using type = std::optional<T>;
};

// The definition of the order of operations.
template <class T, class Op = up::plus>
std::vector<T> inclusive_scan(std::vector<T> items, const Op& op = {},
                              const typename optional_of<T>::type& init = std::nullopt) {
  std::vector<T> subtrees;
  std::vector<T> folds;
  for (std::size_t i = 0; i < items.size(); ++i) {
    T x = items[i];
    for (std::size_t m = i; (m & 1) != 0; m >>= 1) {
      x = combine<T>(op, subtrees.back(), x);
      subtrees.pop_back();
      folds.pop_back();
    }
    subtrees.push_back(x);
    if (!folds.empty()) {
      x = combine<T>(op, folds.back(), x);
    } else if (init) {
      x = combine<T>(op, *init, x);
    }
    folds.push_back(x);
    items[i] = x;
  }
  return items;
}

// The exclusive results that go with these inclusive ones.
template <class T>
std::vector<T> shifted(std::vector<T> inclusive, const T& first) {
  inclusive.insert(inclusive.begin(), first);
  inclusive.pop_back();
  return inclusive;
}

template <class T>
std::vector<T> flipped(const std::vector<T>& items) {
  return {items.rbegin(), items.rend()};
}

template <class To, class From>
std::vector<To> converted(const std::vector<From>& items) {
  std::vector<To> result;
  result.reserve(items.size());
  for (const From& item : items) result.push_back(static_cast<To>(item));
  return result;
}

template <class T>
std::vector<T> part(const std::vector<T>& items, std::int64_t first, std::int64_t count) {
  return {items.begin() + first, items.begin() + first + count};
}

}  // namespace reference
