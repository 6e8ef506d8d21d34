#include "pollab/simmodels/simgrid/file/quantities.hpp"

#include <fmt/format.h>

#include <boost/lexical_cast/try_lexical_convert.hpp>
#include <simgrid/Exception.hpp>
#include <xbt/parse_units.hpp>

namespace pollab::sim {
namespace {

struct Quantity {
  std::vector<const char*> attributes;
  double (*parse)(const std::string&, int, const std::string&, const std::string&);
  double LinkFactors::*factor;
  double least;
  double most;
  /// SimGrid's symbol, and its name.
  std::string_view unit;
  std::string_view unit_name;
  std::string_view advice;
};

const Quantity bandwidth_quantity{
    {"bandwidth", "bw", "bb_bw", "limiter_link"},
    xbt_parse_get_bandwidth,
    &LinkFactors::bandwidth,
    least_bytes_per_second,
    most_bytes_per_second,
    "Bps",
    "bytes a second",
    "give one bandwidth from 1kBps to 1EBps, such as 100Gbps or 12.5GBps"};
const Quantity latency_quantity{{"latency", "lat", "bb_lat"},
                                xbt_parse_get_time,
                                &LinkFactors::latency,
                                0,
                                1000,
                                "s",
                                "seconds",
                                "give a time from 0 to 1000s, such as 100ns or 1.5us"};

double read_quantity(const XmlFile& file, pugi::xml_node element, const char* name,
                     const Quantity& quantity) {
  try {
    return quantity.parse("", 0, element.attribute(name).value(), "");
  } catch (const simgrid::ParseError&) {
    file.refuse(element, name, quantity.advice);
  }
}

/// A cluster has a backbone and limiters only if it gives them a bandwidth.
bool is_optional(std::string_view attribute) {
  return attribute == "bb_bw" || attribute == "bb_lat" || attribute == "limiter_link";
}

void check_backbone(const XmlFile& file, pugi::xml_node cluster) {
  if (cluster.attribute("bb_lat").as_double() > 0 && cluster.attribute("bb_bw").as_double() == 0 &&
      cluster.attribute("topology").as_string("FLAT") == std::string_view{"FLAT"}) {
    file.refuse(cluster, "bb_lat", "this makes a backbone of no bandwidth; give bb_bw too");
  }
}

/// Returns whether it has no unit, and would need one.
bool scale(const XmlFile& file, pugi::xml_node element, const char* name, const Quantity& quantity,
           double factor) {
  pugi::xml_attribute attribute = element.attribute(name);
  if (attribute.empty() || (is_optional(name) && *attribute.value() == '\0')) return false;
  const double value = read_quantity(file, element, name, quantity) * factor;
  if (value == 0 && is_optional(name)) return false;
  if (!(value >= quantity.least && value <= quantity.most)) {
    file.refuse(element, name, quantity.advice);
  }
  double bare = 0;
  const bool is_bare = boost::conversion::try_lexical_convert(attribute.value(), bare) && bare != 0;
  attribute = fmt::format("{}{}", value, quantity.unit).c_str();
  return is_bare;
}

}  // namespace

LinkFactors read_config(const XmlFile& file, Omissions& omissions) {
  LinkFactors factors;
  for (const pugi::xml_node config : file.root().children("config")) {
    for (const pugi::xml_node setting : config) {
      const std::string key = setting.attribute("id").value();
      double* factor = key == "network/bandwidth-factor" ? &factors.bandwidth
                       : key == "network/latency-factor" ? &factors.latency
                                                         : nullptr;
      double value = 0;
      if (factor == nullptr) {
        if (key == "path") continue;
        omissions.add("pollab has its own models of MPI, the host and the network", key,
                      file.line_of(setting));
      } else if (boost::conversion::try_lexical_convert(setting.attribute("value").value(),
                                                        value)) {
        if (!(value > 0 && value < 1e6))
          file.refuse(setting, "value", "give a factor above 0 and below 1e6");
        *factor = value;
      } else {
        omissions.add("a factor here is one number, for every size of message", key,
                      file.line_of(setting));
      }
    }
  }
  return factors;
}

std::vector<std::string> scale_quantities(const XmlFile& file, LinkFactors factors) {
  std::vector<std::string> notes;
  for (const Quantity* quantity : {&bandwidth_quantity, &latency_quantity}) {
    bool is_noted = false;
    for (const pugi::xml_node element : file.elements()) {
      for (const char* name : quantity->attributes) {
        if (!scale(file, element, name, *quantity, factors.*quantity->factor) || is_noted) continue;
        is_noted = true;
        notes.push_back(
            fmt::format("{}:{}: {} has no unit, so it is in {}, like any other without one.",
                        file.path().filename().string(), file.line_of(element, name), name,
                        quantity->unit_name));
      }
    }
  }
  for (const pugi::xml_node element : file.elements()) check_backbone(file, element);
  return notes;
}

}  // namespace pollab::sim
