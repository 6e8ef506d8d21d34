// What --force takes out of a folder. It waits in before-force/1, before-force/2 and so on, each a
// results folder, until the results that replace it are known to be good.
#pragma once

#include <filesystem>
#include <vector>

namespace pollab {

[[nodiscard]] std::filesystem::path set_aside_folder(const std::filesystem::path& folder);

class SetAside {
 public:
  /// Takes the folder's results, and whichever of `others` lie in it. If it throws InputError, the
  /// folder is as it was.
  explicit SetAside(std::filesystem::path folder,
                    const std::vector<std::filesystem::path>& others = {});

  /// Puts everything back, over whatever has taken its place.
  void undo() const;

 private:
  void copy_inputs() const;
  void move(const std::filesystem::path& name);

  std::filesystem::path folder_;
  std::filesystem::path shelf_;
  std::vector<std::filesystem::path> moved_;
};

}  // namespace pollab
