#include "pollab/simmodels/simgrid/file/xml_file.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>

#include "pollab/engine/errors.hpp"
#include "pollab/files/input.hpp"

namespace pollab::sim {
namespace {

constexpr std::ptrdiff_t most_tags = 4'000'000;

/// pugixml gives places as offsets into the text as UTF-8, whatever it was saved as.
std::vector<std::ptrdiff_t> find_line_ends(std::string_view bytes, pugi::xml_encoding encoding) {
  const bool is_big_endian = encoding == pugi::encoding_utf16_be;
  const std::size_t width = is_big_endian || encoding == pugi::encoding_utf16_le ? 2 : 1;
  std::vector<std::ptrdiff_t> ends;
  std::ptrdiff_t offset = 0;
  for (std::size_t at = 0; at + width <= bytes.size(); at += width) {
    unsigned unit = static_cast<unsigned char>(bytes[at + (is_big_endian ? 1 : 0)]);
    if (width == 2) unit += 256U * static_cast<unsigned char>(bytes[at + (is_big_endian ? 0 : 1)]);
    if (unit == '\n') ends.push_back(offset);
    const bool is_half_a_character = unit >= 0xd800 && unit < 0xe000;
    ++offset;
    if (encoding != pugi::encoding_utf8 && unit >= 0x80) ++offset;
    if (unit >= 0x800 && !is_half_a_character) ++offset;
  }
  return ends;
}

std::string escaped(std::string value) {
  boost::replace_all(value, "&", "&amp;");
  boost::replace_all(value, "<", "&lt;");
  boost::replace_all(value, "\"", "&quot;");
  return value;
}

}  // namespace

XmlFile::XmlFile(const std::filesystem::path& path) : path_(path) {
  const std::string bytes = read_input(path, platform_input);
  if (std::ranges::count(bytes, '<') > most_tags) {
    throw InputError(fmt::format("{}: a platform file may have at most {} tags; use <cluster>",
                                 path.string(), most_tags));
  }
  const pugi::xml_parse_result parsed = document_.load_buffer(bytes.data(), bytes.size());
  line_ends_ = find_line_ends(bytes, parsed.encoding);
  if (!parsed) {
    throw InputError(fmt::format("{}:{}: this is not well-formed XML: {}", path.string(),
                                 line_at(parsed.offset), parsed.description()));
  }
  list_elements(document_, 0);
}

void XmlFile::list_elements(pugi::xml_node parent, std::size_t depth) {
  for (const pugi::xml_node child : parent) {
    if (child.type() != pugi::node_element) continue;
    if (depth == max_nesting) {
      refuse(child, fmt::format("elements may be nested at most {} deep", max_nesting));
    }
    elements_.push_back(child);
    list_elements(child, depth + 1);
  }
}

std::size_t XmlFile::line_at(std::ptrdiff_t offset) const {
  return static_cast<std::size_t>(std::ranges::lower_bound(line_ends_, offset) -
                                  line_ends_.begin() + 1);
}

std::size_t XmlFile::line_of(pugi::xml_node element, const char* attribute) const {
  // Names point into the parsed text.
  const pugi::xml_attribute found = element.attribute(attribute);
  return line_at(element.offset_debug() + (found.empty() ? 0 : found.name() - element.name()));
}

void XmlFile::refuse(pugi::xml_node element, std::string_view cause) const {
  throw InputError(fmt::format("{}:{}: {}", path_.string(), line_of(element), cause));
}

void XmlFile::refuse(pugi::xml_node element, const char* attribute, std::string_view cause) const {
  const std::string_view id = element.attribute("id").value();
  throw InputError(fmt::format("{}:{}: {}=\"{:.60}\" in <{}>{}: {}", path_.string(),
                               line_of(element, attribute), attribute,
                               element.attribute(attribute).value(), element.name(),
                               id.empty() ? "" : fmt::format(" \"{:.60}\"", id), cause));
}

std::string XmlFile::text_for_simgrid() const {
  std::string text =
      R"(<?xml version="1.0"?><!DOCTYPE platform SYSTEM "https://simgrid.org/simgrid.dtd">)";
  std::size_t line = 1;
  write(root(), line, text);
  return text + "\n";
}

void XmlFile::write(pugi::xml_node element, std::size_t& line, std::string& text) const {
  for (const std::size_t own = line_of(element); line < own; ++line) text += '\n';
  text += fmt::format("<{}", element.name());
  for (const pugi::xml_attribute attribute : element.attributes()) {
    text += fmt::format(" {}=\"{}\"", attribute.name(), escaped(attribute.value()));
  }
  text += '>';
  for (const pugi::xml_node child : element) write(child, line, text);
  text += fmt::format("</{}>", element.name());
}

}  // namespace pollab::sim
