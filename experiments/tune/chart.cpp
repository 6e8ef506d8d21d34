// The trade's two charts, which trade.hpp declares.
#include <fmt/core.h>

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <boost/algorithm/string/trim.hpp>
#include <cmath>

#include "pollab/experiments/tune/trade.hpp"

namespace pollab::tune {
namespace {

/// Logarithmic, unless it reaches zero.
class Scale {
 public:
  explicit Scale(const std::vector<double>& values) : is_log_(std::ranges::min(values) > 0) {
    const auto [least, most] = std::ranges::minmax(values);
    // A floor on the range keeps a difference of a percent from filling the chart.
    const double span = std::max(along(most) - along(least), is_log_ ? std::log(1.2) : 1e-6);
    constexpr double margin = 0.06;
    start_ = along(least) - margin * span;
    span_ = (1 + 2 * margin) * span;
  }

  /// From 0 to 1 for a value on the scale.
  [[nodiscard]] double share(double value) const { return (along(value) - start_) / span_; }
  [[nodiscard]] bool holds(double value) const { return share(value) >= 0 && share(value) <= 1; }
  [[nodiscard]] std::string label_at(double share) const {
    const double place = start_ + share * span_;
    const double value = is_log_ ? std::exp(place) : place;
    return std::abs(value) >= 100 ? fmt::format("{:.0f}", value) : fmt::format("{:.3g}", value);
  }
  [[nodiscard]] std::string title(const std::string& name) const {
    return is_log_ ? name + " (logarithmic)" : name;
  }

 private:
  [[nodiscard]] double along(double value) const { return is_log_ ? std::log(value) : value; }

  bool is_log_;
  double start_ = 0;
  double span_ = 1;
};

/// The scales span the points that have names, so that one ruinous trial does not flatten the rest.
struct Frame {
  Scale memory;
  Scale measure;
  /// Later ones are drawn over earlier ones.
  std::vector<TradePoint> shown;
  std::string left_out;
};

Frame frame_of(const Trade& trade) {
  std::vector<TradePoint> named = trade.given;
  named.insert(named.end(), trade.frontier.begin(), trade.frontier.end());
  std::vector<double> sizes;
  std::vector<double> values;
  for (const TradePoint& point : named) {
    sizes.push_back(point.mib);
    values.push_back(point.value);
  }
  if (trade.limit_mib) sizes.push_back(*trade.limit_mib);
  Frame frame{Scale{sizes}, Scale{values}};
  for (const TradePoint& point : trade.others) {
    if (frame.memory.holds(point.mib) && frame.measure.holds(point.value))
      frame.shown.push_back(point);
  }
  if (const std::size_t beyond = trade.others.size() - frame.shown.size())
    frame.left_out = fmt::format("; {} more beyond the edges", beyond);
  frame.shown.insert(frame.shown.end(), named.begin(), named.end());
  return frame;
}

std::string xml_text(std::string text) {
  boost::replace_all(text, "&", "&amp;");
  boost::replace_all(text, "<", "&lt;");
  boost::replace_all(text, ">", "&gt;");
  std::erase_if(text, [](unsigned char letter) { return letter < ' '; });
  return text;
}

// In the picture's own units.
constexpr double plot_left = 80;
constexpr double plot_bottom = 380;
constexpr double plot_width = 620;
constexpr double plot_height = 340;

double x_at(double share) {
  return plot_left + share * plot_width;
}

double y_at(double share) {
  return plot_bottom - share * plot_height;
}

std::string svg_text(double x, double y, std::string_view anchor, const std::string& text) {
  return fmt::format("<text x='{:.1f}' y='{:.1f}' text-anchor='{}'>{}</text>\n", x, y, anchor,
                     xml_text(text));
}

std::string svg_axes(const Trade& trade, const Frame& frame) {
  std::string svg;
  for (const double share : {0.0, 0.2, 0.4, 0.6, 0.8, 1.0}) {
    svg += fmt::format("<path d='M{} {}H{}M{} {}V{}' stroke='#ddd'/>\n", x_at(0), y_at(share),
                       x_at(1), x_at(share), y_at(0), y_at(1));
    svg += svg_text(x_at(share), y_at(0) + 18, "middle", frame.memory.label_at(share));
    svg += svg_text(x_at(0) - 8, y_at(share) + 4, "end", frame.measure.label_at(share));
  }
  svg += svg_text(x_at(0.5), y_at(0) + 40, "middle", frame.memory.title("pinned MiB a rank"));
  svg += svg_text(10, y_at(1) - 20, "start", frame.measure.title(trade.measure.column));
  svg += svg_text(
      x_at(0.5), y_at(0) + 64, "middle",
      "Blue: the best for its memory. Orange: as given. Grey: other trials" + frame.left_out + ".");
  if (!trade.limit_mib) return svg;
  const double x = x_at(frame.memory.share(*trade.limit_mib));
  return svg + svg_text(x, y_at(1) - 4, "middle", "limit") +
         fmt::format("<path d='M{:.1f} {}V{}' stroke='#b00' stroke-dasharray='6 4'/>\n", x, y_at(0),
                     y_at(1));
}

std::string svg_point(const Trade& trade, const Frame& frame, const TradePoint& point) {
  const double x = x_at(frame.memory.share(point.mib));
  const double y = y_at(frame.measure.share(point.value));
  const bool is_other = point.mark == '.';
  const bool is_given = !point.role.empty() && point.role != "best";
  const char* colour = is_given ? "#d55e00" : "#0072b2";
  std::string svg = fmt::format(
      "<circle cx='{:.1f}' cy='{:.1f}' r='{}' fill='{}'><title>{}, {:.2f} MiB: "
      "{}</title></circle>\n",
      x, y, is_other ? 3 : 5, is_other ? "#aaa" : colour, show_value(trade.measure, point.value),
      point.mib, xml_text(point.trial->label()));
  if (is_other) return svg;
  // The variants often lie on the defaults, so their marks stand below.
  if (!point.trial->variant.empty()) return svg + svg_text(x, y + 19, "middle", {point.mark});
  const std::string mark = is_given ? "" : std::string{point.mark} + ' ';
  return svg + svg_text(x, y - 9, "middle", boost::trim_copy(mark + point.role));
}

}  // namespace

std::string plot_trade(const Trade& trade) {
  if (trade.frontier.empty()) return "";
  constexpr std::size_t columns = 73;
  constexpr std::size_t levels = 13;
  constexpr std::size_t columns_per_label = 12;
  const Frame frame = frame_of(trade);
  const auto cell = [](double share, std::size_t cells) {
    return static_cast<std::size_t>(std::lround(share * static_cast<double>(cells - 1)));
  };
  std::vector<std::string> lines(levels, std::string(columns, ' '));
  for (std::string& line : lines) {
    if (trade.limit_mib) line[cell(frame.memory.share(*trade.limit_mib), columns)] = ':';
  }
  for (const TradePoint& point : frame.shown) {
    lines[cell(frame.measure.share(point.value), levels)]
         [cell(frame.memory.share(point.mib), columns)] = point.mark;
  }
  std::string text = frame.measure.title(trade.measure.column) + '\n';
  for (std::size_t level = levels; level-- > 0;) {
    const std::string label = frame.measure.label_at(static_cast<double>(level) / (levels - 1));
    text += fmt::format("{:>10} |{}\n", level % 3 == 0 ? label : "",
                        boost::trim_right_copy(lines[level]));
  }
  std::string labels;
  for (std::size_t column = 0; column < columns; column += columns_per_label) {
    labels +=
        fmt::format("{:^{}}", frame.memory.label_at(static_cast<double>(column) / (columns - 1)),
                    columns_per_label);
  }
  return text + fmt::format("{:>12}{}\n{:>7}{}\n{:>12}{}; dots are other trials{}{}\n", "+",
                            std::string(columns, '-'), "", boost::trim_right_copy(labels), "",
                            frame.memory.title("pinned MiB a rank"), frame.left_out,
                            trade.limit_mib ? "; colons are the limit" : "");
}

std::string draw_trade_svg(const Trade& trade) {
  if (trade.frontier.empty()) return "";
  const Frame frame = frame_of(trade);
  std::string svg =
      "<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 740 460' width='740' height='460' "
      "font-family='sans-serif' font-size='13'>\n<title>What more pinned memory buys</title>\n"
      "<rect width='740' height='460' fill='white'/>\n" +
      svg_axes(trade, frame);
  // A step, since nothing was run between two points.
  std::string path;
  for (const TradePoint& point : trade.frontier) {
    path +=
        fmt::format(fmt::runtime(path.empty() ? "M{:.1f} {:.1f}" : "H{:.1f}V{:.1f}"),
                    x_at(frame.memory.share(point.mib)), y_at(frame.measure.share(point.value)));
  }
  svg += "<path d='" + path + "' fill='none' stroke='#0072b2'/>\n";
  for (const TradePoint& point : frame.shown) svg += svg_point(trade, frame, point);
  return svg + "</svg>\n";
}

}  // namespace pollab::tune
