// Whole files, compared and written. Failure is an InputError that names the file and the cause.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>

namespace pollab {

/// False if either cannot be read.
[[nodiscard]] bool same_content(const std::filesystem::path& left,
                                const std::filesystem::path& right);

enum class FileKind : std::uint8_t { data, program };

/// The file has either its old content or its new, whenever the process or the disk gives out.
/// Missing folders are made.
void replace_file(const std::filesystem::path& path, std::string_view content,
                  FileKind kind = FileKind::data);

/// With the folders that it lies in. It may be there already.
void make_folder(const std::filesystem::path& path);

void append_to_file(const std::filesystem::path& path, std::string_view content);

/// These three take a file or a whole folder. The first two make the folders that `to` lies in.
void copy_path(const std::filesystem::path& from, const std::filesystem::path& to);
void move_path(const std::filesystem::path& from, const std::filesystem::path& to);
void remove_path(const std::filesystem::path& path);

}  // namespace pollab
