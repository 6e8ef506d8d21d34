// A platform file as a tree that knows its lines, within the limits of size and nesting.
#pragma once

#include <filesystem>
#include <pugixml.hpp>
#include <string>
#include <vector>

namespace pollab::sim {

class XmlFile {
 public:
  /// Throws InputError.
  explicit XmlFile(const std::filesystem::path& path);

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  [[nodiscard]] pugi::xml_node root() const { return document_.document_element(); }
  /// Each before those inside it, as they were read.
  [[nodiscard]] const std::vector<pugi::xml_node>& elements() const { return elements_; }

  /// That of the attribute, if the element has it.
  [[nodiscard]] std::size_t line_of(pugi::xml_node element, const char* attribute = "") const;
  /// Both throw an InputError with file and line. The second also quotes the attribute.
  [[noreturn]] void refuse(pugi::xml_node element, std::string_view cause) const;
  [[noreturn]] void refuse(pugi::xml_node element, const char* attribute,
                           std::string_view cause) const;

  /// The elements as they are now, in the one form that SimGrid reads. Each stays on its line, so
  /// SimGrid's own messages point into the user's file.
  [[nodiscard]] std::string text_for_simgrid() const;

 private:
  [[nodiscard]] std::size_t line_at(std::ptrdiff_t offset) const;
  void list_elements(pugi::xml_node parent, std::size_t depth);
  void write(pugi::xml_node element, std::size_t& line, std::string& text) const;

  std::filesystem::path path_;
  pugi::xml_document document_;
  std::vector<std::ptrdiff_t> line_ends_;
  std::vector<pugi::xml_node> elements_;
};

}  // namespace pollab::sim
