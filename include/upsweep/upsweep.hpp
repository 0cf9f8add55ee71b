// All of Upsweep.
#pragma once

#include <upsweep/cdf.hpp>
#include <upsweep/collectives.hpp>
#include <upsweep/context.hpp>
#include <upsweep/group_by.hpp>
#include <upsweep/histogram.hpp>
#include <upsweep/linear_recurrence.hpp>
#include <upsweep/offsets.hpp>
#include <upsweep/reduce.hpp>
#include <upsweep/reduce_by_id.hpp>
#include <upsweep/scan.hpp>
#include <upsweep/search_sorted.hpp>
#include <upsweep/select.hpp>
#include <upsweep/sort.hpp>
