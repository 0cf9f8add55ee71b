// Prints what the runtime says to launches that a GPU refuses. refusals.txt has what an H200 said.
#include <cmath>
#include <cstdio>

__global__ void plain() {}
__global__ void roomy() {}
template <int Threads>
__global__ void __launch_bounds__(Threads, 2) bounded() {}

__global__ void convert(float single, double twice) {
  printf("NaN: %x %x %llx %llx %x %x %llx %llx\n", __float2int_rn(single), __float2uint_rz(single),
         __float2ll_rn(single), __float2ull_rz(single), __double2int_rn(twice), __double2uint_rz(twice),
         __double2ll_rn(twice), __double2ull_rz(twice));
}

void show(const char* what, cudaError_t error = cudaPeekAtLastError()) {
  std::printf("%s: %s\n", what, cudaGetErrorName(error));
  cudaGetLastError();
}

template <class Work>
void while_capturing(const char* what, unsigned flags, Work work) {
  cudaStream_t stream{};
  cudaGraph_t graph{};
  cudaStreamCreateWithFlags(&stream, flags);
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  plain<<<1, 1, 0, stream>>>();
  work(stream);
  show(what);
  show("  and the capture", cudaStreamEndCapture(stream, &graph));
}

int main() {
  plain<<<1, 1, 48 << 10>>>();
  show("48 KB");
  plain<<<1, 1, 100 << 10>>>();
  show("100 KB");
  show("opting in to 100 KB",
       cudaFuncSetAttribute(roomy, cudaFuncAttributeMaxDynamicSharedMemorySize, 100 << 10));
  roomy<<<1, 1, 100 << 10>>>();
  show("100 KB after that");
  roomy<<<1, 1, 101 << 10>>>();
  show("101 KB after that");
  show("opting in to 300 KB",
       cudaFuncSetAttribute(roomy, cudaFuncAttributeMaxDynamicSharedMemorySize, 300 << 10));
  bounded<128><<<1, 128>>>();
  show("at the bounds");
  bounded<128><<<1, dim3(43, 3)>>>();
  show("past the bounds");
  show("the same by pointer", cudaLaunchKernel(bounded<128>, 1, 256, nullptr));

  while_capturing("a device wait", cudaStreamNonBlocking, [](cudaStream_t) { cudaDeviceSynchronize(); });
  while_capturing("a stream wait", cudaStreamNonBlocking,
                  [](cudaStream_t stream) { cudaStreamSynchronize(stream); });
  while_capturing("the legacy stream beside a blocking one", cudaStreamDefault,
                  [](cudaStream_t) { plain<<<1, 1>>>(); });
  while_capturing("the legacy stream beside another", cudaStreamNonBlocking,
                  [](cudaStream_t) { plain<<<1, 1>>>(); });
  while_capturing("a fork with no join", cudaStreamNonBlocking, [](cudaStream_t stream) {
    cudaStream_t side{};
    cudaEvent_t forked{};
    cudaStreamCreate(&side);
    cudaEventCreate(&forked);
    cudaEventRecord(forked, stream);
    cudaStreamWaitEvent(side, forked);
    plain<<<1, 1, 0, side>>>();
  });
  convert<<<1, 1>>>(NAN, NAN);
  cudaDeviceSynchronize();
}
