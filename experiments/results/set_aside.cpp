#include "pollab/experiments/results/set_aside.hpp"

#include <string>

#include "pollab/engine/errors.hpp"
#include "pollab/experiments/results/folder.hpp"

namespace pollab {
namespace {

namespace fs = std::filesystem;

bool is_there(const fs::path& path) {
  std::error_code unreadable;  // Writing will then fail, and say why.
  return fs::exists(path, unreadable);
}

fs::path free_shelf(const fs::path& folder) {
  for (std::size_t number = 1;; ++number) {
    fs::path shelf = set_aside_folder(folder) / std::to_string(number);
    if (!is_there(shelf)) return shelf;
  }
}

}  // namespace

fs::path set_aside_folder(const fs::path& folder) {
  return folder / "before-force";
}

SetAside::SetAside(fs::path folder, const std::vector<fs::path>& others)
    : folder_(std::move(folder)), shelf_(free_shelf(folder_)) {
  try {
    if (holds_results(folder_)) {
      copy_inputs();
      for (const char* name : {report_name, csv_name, journal_name, record_name}) move(name);
    }
    for (const fs::path& name : others) move(name);
  } catch (const InputError&) {
    undo();
    throw;
  }
}

// They stay where they are too, since the new sweep may be reading them.
void SetAside::copy_inputs() const {
  for (std::size_t number = 1; is_there(folder_ / input_folder(number)); ++number)
    copy_path(folder_ / input_folder(number), shelf_ / input_folder(number));
}

void SetAside::move(const fs::path& name) {
  if (!is_there(folder_ / name)) return;
  move_path(folder_ / name, shelf_ / name);
  moved_.push_back(name);
}

void SetAside::undo() const {
  for (const fs::path& name : moved_) {
    remove_path(folder_ / name);
    move_path(shelf_ / name, folder_ / name);
  }
  if (is_there(shelf_)) remove_path(shelf_);
  std::error_code holds_other_shelves;
  fs::remove(set_aside_folder(folder_), holds_other_shelves);
}

}  // namespace pollab
