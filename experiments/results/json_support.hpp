// What the stored forms share. Only sources include it, since the library is slow to compile.
#pragma once

#include <fmt/core.h>

#include <nlohmann/json.hpp>
#include <string>
#include <string_view>
#include <vector>

#include "pollab/engine/errors.hpp"

namespace pollab {

using Json = nlohmann::ordered_json;

template <class Item, class Write>
Json write_each(const std::vector<Item>& items, Write write) {
  Json list = Json::array();
  for (const Item& item : items) list.push_back(write(item));
  return list;
}

template <class Read>
auto read_each(const Json& list, Read read) {
  std::vector<decltype(read(list))> items;
  for (const Json& item : list) items.push_back(read(item));
  return items;
}

inline std::string dump(const Json& json, int indent = -1) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace);
}

template <class Read>
auto parse_with(std::string_view text, Read read) {
  try {
    return read(Json::parse(text));
  } catch (const Json::exception& error) {
    throw InputError(fmt::format("it is damaged ({})", error.what()));
  }
}

/// The value of an enumeration whose `name_of` is the text, given its last enumerator.
template <class Enum>
Enum read_enumerator(const Json& json, std::string_view (*name_of)(Enum), Enum last) {
  for (int at = 0; at <= static_cast<int>(last); ++at) {
    if (name_of(static_cast<Enum>(at)) == json.get<std::string>()) return static_cast<Enum>(at);
  }
  throw InputError(fmt::format("it is damaged ({} means nothing here)", dump(json)));
}

}  // namespace pollab
