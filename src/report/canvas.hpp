#pragma once

#include "core/buffer.hpp"
#include "core/matrix.hpp"

#include <array>
#include <cstdint>
#include <memory>
#include <string_view>

namespace wirespeed::report {

using Colour = std::array<std::uint8_t, 3>; ///< red, green, blue

/// `from` at a weight of 0, and `to` at 1.
Colour mixed(Colour from, Colour to, double weight);

/// In pixels, from the top left corner.
struct Box {
    int left;
    int top;
    int width;
    int height;

    int right() const { return left + width; }
    int bottom() const { return top + height; }
};

struct TextStyle {
    int size = 13;        ///< pixels
    double anchor = 0.5;  ///< the share of the text that comes before the given point
    bool upwards = false; ///< or else to the right
};

/// A picture that starts white. Whatever is drawn beyond its edges is dropped.
class Canvas {
  public:
    static constexpr Colour ink = {32, 32, 32};

    Canvas(int width, int height);
    Canvas(Canvas const&) = delete;
    Canvas& operator=(Canvas const&) = delete;
    ~Canvas();

    void fill(Box box, Colour colour);
    /// A line just outside `box`.
    void outline(Box box);
    /// One line of UTF-8, whose middle height passes through the point.
    void write(std::string_view text, int x, int y, TextStyle style = {});
    Buffer to_png() const;

  private:
    struct Font;

    void blend(int x, int y, Colour colour, double weight);

    Matrix<Colour> pixels_;
    std::unique_ptr<Font> font_;
};

} // namespace wirespeed::report
