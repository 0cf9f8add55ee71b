# A library built with no exceptions and no flag for threads has helpers, and none is left once it is unloaded.
source "$(dirname "$0")/common.sh"

cat >plugin.cpp <<'END'
#include <upsweep/reduce.hpp>
extern "C" __attribute__((visibility("default"))) long count_to(long n) {
  long total = 0;
  upsweep::reduce(upsweep::host, upsweep::generate([](long) { return 1L; }), &total, n);
  return total;
}
END
cat >main.cpp <<'END'
#include <dlfcn.h>
#include <unistd.h>
#include <filesystem>
long threads() { return std::distance(std::filesystem::directory_iterator("/proc/self/task"), {}); }
int main() {
  alarm(30);
  for (int round = 0; round < 20; ++round) {
    void* plugin = dlopen("./plugin.so", RTLD_NOW);
    if (reinterpret_cast<long (*)(long)>(dlsym(plugin, "count_to"))(1 << 20) != 1 << 20) return 1;
    if (threads() != 3) return 2;
    dlclose(plugin);
    while (threads() != 1) usleep(100);  // Linux lists a joined thread a moment longer
  }
}
END
"$CXX" -std=c++17 -I"$ROOT/include" -fno-exceptions -fvisibility=hidden -fPIC -shared plugin.cpp -o plugin.so
"$CXX" -std=c++17 main.cpp
OMP_NUM_THREADS=3 run 0 ./a.out
