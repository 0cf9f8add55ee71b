// Runs each instruction of instruction_list.sh on seeded inputs. On a GPU, `instructions record FILE` writes
// what they give. Anywhere, `instructions compare FILE` names those that give something else.
//
// A case's code reads A, B and C, their lower words a, b and c, and their lowest halves x, y and z; the words
// r0 to r15; and the predicate p. It writes D, d, w, q, O0, or o0 to o7. `cell` and `near` point to the
// thread's own global and shared memory, `tile` to the warp's, and `row` to 16 bytes of that. `quad` is a
// mask of four lanes.
#include <array>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <fstream>
#include <map>
#include <random>
#include <sstream>
#include <string>
#include <vector>

using word = std::uint64_t;

constexpr int threads = 64;
constexpr int cases = 2048;
constexpr int near_cases = 96;

struct lane {
  word in[8];
  word cell;
  word out[6];
};

// Its code is spliced in by the macro below.
#define BEFORE                                                                                               \
  "{ .reg .b64 A, B, C, D, O0, cell; .reg .b32 a, b, c, d, r<16>, o<8>, near, tile, row, quad;"              \
  ".reg .b16 x, y, z, w; .reg .pred p, q; mov.b64 cell, %0; mov.b32 near, %1; mov.b32 tile, %2;"             \
  "mov.u32 a, %%laneid; mad.lo.u32 row, a, 16, tile; and.b32 a, a, 28; shl.b32 quad, 15, a;"                 \
  "ld.global.v2.b32 {r0, r1}, [cell+-64]; ld.global.v2.b32 {r2, r3}, [cell+-56];"                            \
  "ld.global.v2.b32 {r4, r5}, [cell+-48]; ld.global.v2.b32 {r6, r7}, [cell+-40];"                            \
  "ld.global.v2.b32 {r8, r9}, [cell+-32]; ld.global.v2.b32 {r10, r11}, [cell+-24];"                          \
  "ld.global.v2.b32 {r12, r13}, [cell+-16]; ld.global.v2.b32 {r14, r15}, [cell+-8];"                         \
  "mov.b64 A, {r0, r1}; mov.b64 B, {r2, r3}; mov.b64 C, {r4, r5}; mov.b32 a, r0; mov.b32 b, r2;"             \
  "mov.b32 c, r4; cvt.u16.u32 x, a; cvt.u16.u32 y, b; cvt.u16.u32 z, c; and.b32 d, r6, 1;"                   \
  "setp.ne.u32 p, d, 0; setp.ne.u32 q, 0, 0; mov.b64 D, 0; mov.b64 O0, 0; mov.b32 d, 0; mov.b16 w, 0;"       \
  "mov.b32 o0, 0; mov.b32 o1, 0; mov.b32 o2, 0; mov.b32 o3, 0; mov.b32 o4, 0; mov.b32 o5, 0; mov.b32 o6, 0;" \
  "mov.b32 o7, 0;"
#define AFTER                                                                                               \
  "cvt.u32.u16 a, w; xor.b32 d, d, a; cvt.u64.u32 A, d; xor.b64 D, D, A; selp.b64 A, 0x100000000, 0, q;"    \
  "xor.b64 D, D, A; st.global.b64 [cell+8], D; mov.b64 A, {o0, o1}; xor.b64 A, A, O0;"                      \
  "st.global.b64 [cell+16], A; st.global.v2.b32 [cell+24], {o2, o3}; st.global.v2.b32 [cell+32], {o4, o5};" \
  "st.global.v2.b32 [cell+40], {o6, o7}; }"

struct shared_memory {
  alignas(128) word tiles[2][512];
  word cells[threads];
};

__device__ __noinline__ void fill(shared_memory& shared, const lane& own) {
  shared.cells[threadIdx.x] = own.cell;
  for (int i = 0; i < 16; ++i) shared.tiles[threadIdx.x / 32][i * 32 + threadIdx.x % 32] = own.in[i % 8];
  __syncthreads();
}

__shared__ shared_memory shared;

template <class Code>
__global__ void run(lane* all) {
  lane& own = all[blockIdx.x * threads + threadIdx.x];
  fill(shared, own);
  Code::run(__cvta_generic_to_global(&own.cell),
            static_cast<unsigned>(__cvta_generic_to_shared(&shared.cells[threadIdx.x])),
            static_cast<unsigned>(__cvta_generic_to_shared(shared.tiles[threadIdx.x / 32])));
  own.out[5] = shared.cells[threadIdx.x] ^ shared.tiles[threadIdx.x / 32][threadIdx.x % 32];
}

// ---- Inputs: the generator's own bits only, since the library's distributions differ between versions ----

using generator = std::mt19937_64;

word integers(generator& random) {
  const word bits = random();
  const word edge = word{1} << random() % 64;
  const word choices[] = {bits,          bits,         bits % 70,
                          bits % 70,     0 - bits % 5, edge,
                          edge - 1,      0 - edge,     bits >> random() % 64,
                          bits % 3 << 31};
  return choices[random() % std::size(choices)];
}

// Zeros, subnormals, ties, the edges of the integers and of other formats, infinities and NaNs are all
// common.
word any_float(generator& random, int exponent_bits, int fraction_bits, bool is_mild = false) {
  const word top = (word{1} << exponent_bits) - 1;
  const word one = top / 2;
  const word bits = random();
  const word exponents[] = {
      one + bits % 7 - 3, one + bits % 3,        one + bits % 35 - 17, one + bits % 66, bits, bits % 3, 0,
      top - bits % 3,     one - 126 - bits % 26, one + 126 + bits % 3};
  const word fractions[] = {random(),
                            random(),
                            random(),
                            0,
                            ~word{0} << random() % fraction_bits,
                            random() << random() % fraction_bits};
  const word exponent = exponents[is_mild ? 0 : random() % std::size(exponents)] & top;
  const word fraction = fractions[random() % std::size(fractions)] & ((word{1} << fraction_bits) - 1);
  return (random() % 2 << exponent_bits | exponent) << fraction_bits | fraction;
}

template <int ExponentBits, int FractionBits, bool IsMild = false>
word floats(generator& random) {
  word packed = 0;
  for (int shift = 0; shift < 64; shift += 1 + ExponentBits + FractionBits)
    packed |= any_float(random, ExponentBits, FractionBits, IsMild) << shift;
  return packed;
}

constexpr auto doubles = floats<11, 52>, singles = floats<8, 23>, halves = floats<5, 10>,
               bfloats = floats<8, 7>;
constexpr auto mild_halves = floats<5, 10, true>, mild_bfloats = floats<8, 7, true>;

struct instruction {
  word (*inputs)(generator&);
  std::string name;
  word distance;
  void (*kernel)(lane*);
};

std::vector<instruction> instructions;

#define CASE(inputs, distance, code) NUMBERED_CASE(inputs, distance, code, __LINE__)
#define NUMBERED_CASE(inputs, distance, code, number) CASE_AT(inputs, distance, code, number)
#define CASE_AT(inputs, distance, code, number)                                     \
  struct case_##number {                                                            \
    static __device__ void run(std::size_t cell, unsigned near, unsigned tile) {    \
      asm volatile(BEFORE code AFTER ::"l"(cell), "r"(near), "r"(tile) : "memory"); \
    }                                                                               \
  };                                                                                \
  const instruction& added_##number =                                               \
      instructions.emplace_back(instruction{inputs, #inputs ": " code, distance, run<case_##number>});

#if __has_include("instruction_list.inc")
#include "instruction_list.inc"
#endif

// PTX does not say which payload a NaN of 64 bits keeps, and ptxas may swap the operands.
word without_payload(word bits) { return bits << 1 > word{0x7ff} << 53 ? word{0x7ff8} << 48 : bits; }

// A digest of all results, or for an approximation the first results themselves.
std::vector<word> results_of(const instruction& tested, lane* lanes) {
  // NOLINTNEXTLINE(bugprone-random-generator-seed): the inputs must be those that were recorded.
  generator random(2024);
  for (lane* own = lanes; own != lanes + cases; ++own) {
    for (word& in : own->in) in = tested.inputs(random);
    own->cell = random() % 4 == 0 ? own->in[0] : tested.inputs(random);
    if (random() % 16 == 0) own->in[1] = own->in[0];
  }
  tested.kernel<<<cases / threads, threads>>>(lanes);
  if (cudaDeviceSynchronize() != cudaSuccess || cudaGetLastError() != cudaSuccess) return {};
  const bool gives_doubles = tested.inputs == doubles && tested.name.find("cvt.r") == std::string::npos;
  const auto settled = [&](word bits) { return gives_doubles ? without_payload(bits) : bits; };
  std::vector<word> results(tested.distance == 0 ? 1 : near_cases);
  for (int i = 0; i < cases; ++i) {
    if (tested.distance != 0 && i < near_cases) results[i] = settled(lanes[i].out[0]);
    lanes[i].out[5] ^= lanes[i].in[0];
    for (const word* out = &lanes[i].cell; tested.distance == 0 && out != std::end(lanes[i].out); ++out)
      results[0] = (results[0] ^ results[0] >> 29 ^ settled(*out)) * 0x9e3779b97f4a7c15;
  }
  return results;
}

std::map<std::string, std::vector<word>> read_record(const char* file) {
  std::map<std::string, std::vector<word>> all;
  std::ifstream in(file);
  for (std::string name, numbers; std::getline(in, name, '\t') && std::getline(in, numbers);) {
    std::istringstream each(numbers);
    for (word number = 0; each >> std::hex >> number;) all[name].push_back(number);
  }
  return all;
}

int main(int argc, char** argv) {
  lane* lanes = nullptr;
  if (argc != 3 || cudaMallocManaged(&lanes, cases * sizeof(lane)) != cudaSuccess) return 2;
  const bool records = std::string(argv[1]) == "record";
  auto recorded = read_record(argv[2]);
  std::ofstream record(records ? argv[2] : "/dev/null");
  int differences = 0;
  for (const instruction& tested : instructions) {
    const std::vector<word> results = results_of(tested, lanes);
    record << tested.name << std::hex;
    for (std::size_t i = 0; i < results.size(); ++i) record << (i == 0 ? '\t' : ' ') << results[i];
    record << '\n';
    const std::vector<word>& expected = records ? results : recorded[tested.name];
    const auto is_near = [&](word a, word b) { return std::max(a, b) - std::min(a, b) <= tested.distance; };
    if (!results.empty() &&
        std::equal(results.begin(), results.end(), expected.begin(), expected.end(), is_near))
      continue;
    std::printf("%s: %s\n", expected.empty() ? "not recorded" : "differs", tested.name.c_str());
    ++differences;
  }
  std::printf("%zu instructions, %d differences\n", instructions.size(), differences);
  return differences > 0 || instructions.empty();
}
