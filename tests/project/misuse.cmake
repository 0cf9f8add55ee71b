# Misuse that must stop the build with one error in plain words.
#
# misuse(NAME BACKENDS PLACE SAYS CODE) compiles the statements CODE for each back end (sim, cuda), inside
# the function of snippet.hpp that PLACE names (host, kernel). The one error must contain SAYS.
function(misuse name backends place says code)
  set(file "${CMAKE_CURRENT_BINARY_DIR}/misuse/${name}.cu")
  string(TOUPPER ${place} place)
  file(WRITE "${file}" "#include \"snippet.hpp\"\nSNIPPET_IN_${place}(misuse) {\n${code}\n}\n")
  foreach(backend IN LISTS backends)
    project_test(misuse.${name}.${backend} misuse.sh ${backend} "${file}" "${says}")
  endforeach()
endfunction()

set(both sim cuda)

misuse(warp_of_0 "${both}" kernel "upsweep: a warp's width is from 1 to 32"
  [[ out[0] = up::inclusive_scan(up::warp<0>{}, x); ]])
misuse(warp_of_33 "${both}" kernel "upsweep: a warp's width is from 1 to 32"
  [[ out[0] = up::inclusive_scan(up::warp<33>{}, x); ]])
misuse(warp_of_64_on_32_lanes cuda kernel "or 64 on 64-lane hardware"
  [[ out[0] = up::reduce(up::warp<64>{}, x); ]])
misuse(block_of_1025 sim kernel "upsweep: a block has from 1 to 1024 threads"
  [[ out[0] = up::reduce(up::block<1025>{}, x); ]])
misuse(scan_of_3_items "${both}" kernel "K must be a power of two"
  [[ out[0] = up::inclusive_scan(up::block<64>{}, up::items<float, 3>{x, x, x})[0]; ]])
misuse(shuffle_over_a_block sim kernel "upsweep: a shuffle needs a warp"
  [[ out[0] = up::shuffle(up::block<64>{}, x, 3); ]])

misuse(missing_init_in_a_warp "${both}" kernel "so this call needs an init"
  [[ out[0] = up::exclusive_scan(up::warp<>{}, x, [](float a, float b) { return a + b; }); ]])
misuse(missing_init_on_a_device "${both}" host "so this call needs an init"
  [[ up::exclusive_scan(gpu, in, out, n, [] __device__(float a, float b) -> float { return a + b; }); ]])
misuse(missing_init_on_the_host sim host "so this call needs an init"
  [[ up::reduce(up::host, in, out, n, [](float a, float b) { return a + b; }); ]])

misuse(sum_into_bool "${both}" host "upsweep: a sum does not fit in bool"
  [[ up::buffer<bool> flags(gpu, n); up::inclusive_scan(gpu, flags, flags, n); ]])
misuse(sum_of_bools_in_a_warp sim kernel "upsweep: a sum does not fit in bool"
  [[ out[0] = up::reduce(up::warp<>{}, x > 0); ]])

misuse(buffer_on_the_host "${both}" host "upsweep: up::host cannot reach an up::buffer"
  [[ up::buffer<float> items(gpu, n); up::inclusive_scan(up::host, items, out, n); ]])
misuse(vector_on_a_device sim host "nor a device a std::vector"
  [[ std::vector<float> items(n); up::inclusive_scan(gpu, items, out, n); ]])

misuse(device_vector_on_the_host cuda host "up::host cannot reach an up::buffer or a device_vector"
  [[ }
     #include <thrust/device_vector.h>
     void scan(thrust::device_vector<float>& items) { up::inclusive_scan(up::host, items, items, 3); ]])

set(order "the order is sort_pairs(who, keys, values, keys_out, values_out, shape)")
misuse(pairs_in_cubs_order "${both}" host "${order}"
  [[ up::buffer<std::int64_t> keys(gpu, n), keys_out(gpu, n); up::buffer<int> values(gpu, n), values_out(gpu, n);
     up::sort_pairs(gpu, keys, keys_out, values, values_out, n); ]])
misuse(const_pairs_in_cubs_order sim host "${order}" [[ up::sort_pairs(gpu, in, out, in, out, n); ]])
misuse(values_into_a_narrow_sink sim host "${order}"
  [[ up::sort_pairs(up::host, in, in, out, up::sink<up::half>([](std::int64_t, up::half) {}), n); ]])
misuse(sort_into_unsigned sim host "the order is sort(who, in, out, shape)"
  [[ up::sort(gpu, up::buffer<int>(gpu, n), up::buffer<std::uint64_t>(gpu, n), n); ]])
misuse(top_k_with_its_outputs_swapped sim host "the order is top_k(who, keys, keys_out, indices, shape, k)"
  [[ up::top_k(gpu, up::buffer<std::int64_t>(gpu, n), up::buffer<int>(gpu, n), up::discard, n, 1); ]])
misuse(top_k_of_padded_rows_into_unsigned_indices sim host "with this shape they must be signed"
  [[ up::top_k(gpu, in, out, up::buffer<unsigned>(gpu, n), up::padded_rows(&n, 1, n), 1); ]])
misuse(search_for_signed_among_unsigned sim host "the type of the keys must hold every query"
  [[ up::search_sorted(gpu, up::buffer<unsigned>(gpu, n), up::buffer<int>(gpu, n), &n, n, 1); ]])
misuse(scan_of_padded_rows sim host "upsweep: only top_k takes padded_rows"
  [[ up::inclusive_scan(gpu, in, out, up::padded_rows(&n, 1, n)); ]])
misuse(unique_integers_into_floats sim host "the order is unique(who, in, out, count, n)"
  [[ up::unique(gpu, up::buffer<int>(gpu, n), up::bounded(out, 3), &n, n); ]])
misuse(run_lengths_with_its_outputs_swapped sim host "the order is run_lengths(who, in, values, lengths, count, n)"
  [[ std::vector<int> lengths(n); up::run_lengths(up::host, in, lengths.begin(), up::discard, &n, n); ]])
misuse(reduce_by_key_in_cubs_order sim host "the order is reduce_by_key(who, keys, in, keys_out, out, count, n)"
  [[ up::buffer<int> keys(gpu, n), keys_out(gpu, n); up::reduce_by_key(gpu, keys, keys_out, out, out + n, &n, n); ]])

set(bare "float2* items = nullptr;")  # a struct with no operators
set(no_operator "upsweep: the operator does not apply to these items")
misuse(sum_of_structs "${both}" host "${no_operator}" "${bare} up::inclusive_scan(gpu, items, items, n);")
misuse(product_of_structs_on_the_host sim host "${no_operator}"
  "${bare} up::reduce(up::host, items, items, n, up::times{});")
misuse(maximum_of_structs_in_a_warp "${both}" kernel "${no_operator}"
  [[ out[0] = up::reduce(up::warp<>{}, float2{x, x}, up::maximum{}).x; ]])
misuse(bits_of_floats_in_a_block sim kernel "${no_operator}"
  [[ out[0] = up::exclusive_scan(up::block<64>{}, x, up::bit_or{}); ]])
misuse(arg_max_of_floats sim host "${no_operator}" [[ up::reduce(gpu, in, out, n, up::arg_max{}); ]])
misuse(unique_structs "${both}" host "their type needs an operator==" "${bare} up::unique(gpu, items, items, &n, n);")
misuse(scan_by_struct_keys sim host "their type needs an operator=="
  "${bare} up::inclusive_scan(up::host, in, out, up::by_keys(items, n));")
misuse(structs_as_flags sim host "must convert to bool" "${bare} up::select_flagged(gpu, in, items, out, &n, n);")

# Left alone, nvcc would take the first two lambdas to return int, and would build an empty kernel from
# std::plus. The last complaint is nvcc's own.
misuse(transform_with_no_return_type cuda host "upsweep: state the return type of a __device__ lambda"
  [[ up::inclusive_scan(gpu, up::transform(in, [] __device__(float y) { return y / 2; }), out, n); ]])
misuse(generate_with_no_return_type cuda host "upsweep: state the return type of a __device__ lambda"
  [[ up::reduce(gpu, up::generate([] __device__(std::int64_t i) { return i * 0.5F; }), out, n); ]])
misuse(host_only_operator cuda host "__host__ function"
  [[ up::inclusive_scan(gpu, in, out, n, std::plus<float>{}); ]])
