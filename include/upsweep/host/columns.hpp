// Scans down the columns of some rows on the CPU. Where it can, a thread takes a cache line of neighbouring
// columns as one wide item, so that it reads each line once, and in vector instructions.
#pragma once

#include <upsweep/core/rows_of_items.hpp>
#include <upsweep/host/scan_row.hpp>

namespace upsweep::detail {

// `Columns` columns from `first`, whose item r is their part of row r.
template <class View, int Columns>
struct host_columns
    : computed_view<std::conditional_t<Columns == 1, item_t<View>, items<item_t<View>, Columns>>> {
  using item = typename host_columns::value_type;
  std::conditional_t<moves_in_batches<View>, const View&, View> view;
  std::int64_t inner;
  std::int64_t first;

  template <class Access>
  item at(const Access& access, std::int64_t row) const {
    const std::int64_t start = stored_row(view, row) * inner + first;
    if constexpr (Columns == 1) {
      return access.read(stored_items(view), start);
    } else {
      slot<item> x;
      read_series(stored_items(view), {start, 1}, every_item{}, x.value);
      return x.value;
    }
  }

  template <class Access>
  void put(const Access& access, std::int64_t row, const item& x) const {
    if constexpr (Columns == 1) {
      access.write(view, row * inner + first, x);
    } else {
      write_series(view, {row * inner + first, 1}, every_item{}, x);
    }
  }
};

// One column of a converting view still moves in batches.
template <class View>
inline constexpr bool moves_in_batches<host_columns<View, 1>> = moves_in_batches<View>;

template <class View, int Size, class Count>
void read_series(const host_columns<View, 1>& in, item_series rows, Count count,
                 items<item_t<View>, Size>& x) {
  read_series(in.view, {rows.first * in.inner + in.first, rows.step * in.inner}, count, x);
}

template <class View, int Size, class Count>
void write_series(const host_columns<View, 1>& out, item_series rows, Count count,
                  const items<item_t<View>, Size>& x) {
  write_series(out.view, {rows.first * out.inner + out.first, rows.step * out.inner}, count, x);
}

template <int Columns, class View>
auto columns_of([[maybe_unused]] const View& view, [[maybe_unused]] std::int64_t inner,
                [[maybe_unused]] std::int64_t first) {
  if constexpr (is_discard<View>) {
    return discard;
  } else {
    return host_columns<View, Columns>{{}, view, inner, first};
  }
}

// A rule applied to each of some columns. A wide item's row is that of its first column.
template <class Rule, int Columns>
struct columnwise_rule {
  using value = items<typename Rule::value, Columns>;

  template <class Make>
  static auto each(const Make& make) {
    slot<items<decltype(make(0)), Columns>> x;
    for (int k = 0; k < Columns; ++k) x.value[k] = make(k);
    return x.value;
  }

  struct columnwise {
    value operator()(const value& earlier, const value& later) const {
      return each([&](int k) { return vector_operator<decltype(Rule::op)>{}(earlier[k], later[k]); });
    }
  };

  columnwise op;
  Rule rule;

  prefix<value, true> start() const {
    value x = each([&](int /*k*/) { return rule.start().value; });
    round_in_memory(x);
    return {x};
  }

  template <class Item, class Access>
  value to_accumulator(const Item& item, const item_place& place, const Access& access) const {
    value x =
        each([&](int k) { return rule.to_accumulator(item[k], {place.starts_row, place.row + k}, access); });
    round_in_memory(x);
    return x;
  }

  template <class Item>
  Item to_output(const value& before, const value& after, const value& own, bool starts_row) const {
    return each([&](int k) {
      return rule.template to_output<typename Item::value_type>(before[k], after[k], own[k], starts_row);
    });
  }
};

template <class Job, int Columns>
struct columnwise_job : columnwise_rule<typename Job::rule_type, Columns> {
  using out_type = decltype(columns_of<Columns>(std::declval<typename Job::out_type>(), 0, 0));
  static constexpr bool writes_along_the_row = Job::writes_along_the_row;
  static constexpr bool writes_totals = Job::writes_totals;

  host_columns<typename Job::in_type, Columns> in;
  out_type out;
  const Job& whole;

  void write_total(const host_access& access, std::int64_t row, std::int64_t length,
                   const typename columnwise_job::value& last) const {
    for (int k = 0; k < Columns; ++k) whole.write_total(access, row + k, length, last[k]);
  }
  void write_empty_total(const host_access& access, std::int64_t row) const {
    for (int k = 0; k < Columns; ++k) whole.write_empty_total(access, row + k);
  }
};

// The columns of a segment, in strips that are each one scan: the wide ones, and then the columns left over.
template <class Job, bool Reversed>
class host_strips {
  static constexpr int wide = combines_in_vectors<Job> ? 64 / larger(bytes_of<typename Job::value>, 4) : 1;

 public:
  host_strips(const Job& job, std::int64_t inner)
      : job_(job), inner_(inner), wide_strips_(wide == 1 ? 0 : inner / wide) {}

  std::int64_t count() const { return inner_ - wide_strips_ * (wide - 1); }

  // Calls use(scan) for one strip of the rows [start, end).
  template <class Use>
  void with_scan(std::int64_t segment, std::int64_t start, std::int64_t end, std::int64_t strip,
                 const Use& use) const {
    const std::int64_t column = strip + smaller(strip, wide_strips_) * (wide - 1);
    const host_row<Reversed> row{segment * inner_ + column, start, end - start};
    const typename Job::rule_type& rule = job_;
    if constexpr (wide > 1) {
      if (strip < wide_strips_)
        return use(host_scan(columnwise_job<Job, wide>{{{}, rule},
                                                       columns_of<wide>(job_.in, inner_, column),
                                                       columns_of<wide>(job_.out, inner_, column),
                                                       job_},
                             row));
    }
    use(host_scan(make_job(rule, columns_of<1>(job_.in, inner_, column),
                           columns_of<1>(job_.out, inner_, column), job_.totals),
                  row));
  }

 private:
  const Job& job_;
  std::int64_t inner_;
  std::int64_t wide_strips_;
};

// The same for rows of one item.
template <class Job, bool Reversed>
struct host_single_strip {
  const Job& job;

  static constexpr std::int64_t count() { return 1; }

  template <class Use>
  void with_scan(std::int64_t segment, std::int64_t start, std::int64_t end, std::int64_t /*strip*/,
                 const Use& use) const {
    use(host_scan(job, host_row<Reversed>{segment, start, end - start}));
  }
};

}  // namespace upsweep::detail
