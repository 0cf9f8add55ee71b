// The few collective calls that a sharded scan makes.
#pragma once

#include <mpi.h>

#include <cstdint>
#include <exception>
#include <limits>
#include <upsweep/core/error.hpp>
#include <upsweep/core/shard_subtrees.hpp>
#include <vector>

namespace upsweep::detail {

class communicator {
 public:
  communicator(const char* verb, MPI_Comm handle) : verb_(verb), handle_(handle) {
    if (handle == MPI_COMM_NULL) fail(verb, "the communicator is MPI_COMM_NULL");
    int joins_two_groups = 0;
    check(MPI_Comm_test_inter(handle, &joins_two_groups));
    if (joins_two_groups != 0)
      fail(verb, "the communicator is an intercommunicator, but shards lie on the ranks of one group");
    check(MPI_Comm_rank(handle, &rank_));
    check(MPI_Comm_size(handle, &size_));
  }

  int rank() const { return rank_; }

  // Every rank's result of `step`, which is not negative. If it throws on one rank, this throws on all, so
  // that none is left waiting.
  template <class Step>
  std::vector<std::int64_t> run_together(const Step& step) const {
    std::int64_t own = -1;
    std::exception_ptr failure;
#if defined(__cpp_exceptions)
    try {
      own = step();
    } catch (...) {
      failure = std::current_exception();
    }
#else
    own = step();
#endif
    std::vector<std::int64_t> all(size_);
    check(MPI_Allgather(&own, 1, MPI_INT64_T, all.data(), 1, MPI_INT64_T, handle_));
    if (failure) std::rethrow_exception(failure);
    for (int r = 0; r < size_; ++r)
      if (all[r] < 0) fail(verb_, "rank %d failed, and its own error says why", r);
    return all;
  }

  // Fills in the other ranks' sums.
  void share(const shard_subtrees& subtrees, void* sums, int bytes_each) const {
    if (subtrees.count() > std::numeric_limits<int>::max() / bytes_each)
      fail(verb_, "the shards have %lld subtrees, whose sums pass 2 GiB", printable(subtrees.count()));
    std::vector<int> sizes;
    std::vector<int> places;
    for (int r = 0; r < size_; ++r) {
      sizes.push_back(static_cast<int>(subtrees.firsts[r + 1] - subtrees.firsts[r]) * bytes_each);
      places.push_back(static_cast<int>(subtrees.firsts[r]) * bytes_each);
    }
    check(MPI_Allgatherv(MPI_IN_PLACE, 0, MPI_BYTE, sums, sizes.data(), places.data(), MPI_BYTE, handle_));
  }

 private:
  void check(int code) const {
    if (code == MPI_SUCCESS) return;
    char text[MPI_MAX_ERROR_STRING]{};
    int length = 0;
    MPI_Error_string(code, text, &length);
    fail(error_kind::device, verb_, "MPI reports: %.200s", text);
  }

  const char* verb_;
  MPI_Comm handle_;
  int rank_ = 0;
  int size_ = 0;
};

}  // namespace upsweep::detail
