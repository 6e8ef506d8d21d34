// What the writers of the stored forms share. Only sources include it, since the library is slow to
// compile. json_member.hpp is for reading.
#pragma once

#include <nlohmann/json.hpp>
#include <string>
#include <vector>

namespace pollab {

using Json = nlohmann::ordered_json;

template <class Item, class Write>
Json write_each(const std::vector<Item>& items, Write write) {
  Json list = Json::array();
  for (const Item& item : items) list.push_back(write(item));
  return list;
}

inline std::string dump(const Json& json, int indent = -1) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace);
}

}  // namespace pollab
