// Whole files, read and written. Failure is an InputError that names the file and the cause.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace pollab {

[[nodiscard]] std::string read_file(const std::filesystem::path& path);

/// The file has either its old content or its new, whenever the process or the disk gives out.
/// Missing folders are made.
void replace_file(const std::filesystem::path& path, std::string_view content);

void append_to_file(const std::filesystem::path& path, std::string_view content);

}  // namespace pollab
