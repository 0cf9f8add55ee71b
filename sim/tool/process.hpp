// Runs other programs, with no shell in between, and keeps their scratch files.
#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

namespace upsweep::tool {

using command = std::vector<std::string>;

inline command& operator+=(command& line, const command& more) {
  line.insert(line.end(), more.begin(), more.end());
  return line;
}

inline command operator+(command line, const command& more) { return line += more; }

struct ending {
  int code = 0;
  int signal = 0;
  [[nodiscard]] bool ok() const { return code == 0 && signal == 0; }
};

// An empty path leaves that stream as it is.
struct redirection {
  std::filesystem::path input, output, errors;
};

// Throws if the program cannot be started. `may_go_on` is asked several times a second, and may have it
// killed.
ending run(const command& line, const redirection& streams = {}, const std::function<bool()>& may_go_on = {});
// What a program prints, whether or not it succeeds.
std::string output_of(const command& line);
// As a shell would find it; empty if there is none.
std::filesystem::path find_program(const std::string& name);

std::string read_file(const std::filesystem::path& file);
void write_file(const std::filesystem::path& file, const std::string& text);

class scratch_folder {
 public:
  scratch_folder();
  scratch_folder(const scratch_folder&) = delete;
  scratch_folder& operator=(const scratch_folder&) = delete;
  ~scratch_folder();
  std::string operator/(const std::string& name) const { return path_ / name; }

 private:
  std::filesystem::path path_;
};

}  // namespace upsweep::tool
