#include "report/canvas.hpp"

#include "core/check.hpp"
#include "core/installation.hpp"

#include <ft2build.h>
#include <png.h>
#include FT_FREETYPE_H

#include <algorithm>
#include <bit>
#include <cmath>

namespace wirespeed::report {
namespace {

/// Lenient, since a file's name need not be valid UTF-8.
std::u32string code_points(std::string_view text)
{
    std::u32string points;
    for (unsigned char const byte : text) {
        if (int const ones = std::countl_one(byte); ones == 1 && !points.empty()) {
            points.back() = points.back() << 6U | (byte & 0x3FU);
        } else {
            points.push_back(byte & 0x7FU >> ones);
        }
    }
    return points;
}

} // namespace

Colour mixed(Colour from, Colour to, double weight)
{
    std::ranges::transform(from, to, from.begin(),
                           [=](double a, double b) { return std::lround(std::lerp(a, b, weight)); });
    return from;
}

struct Canvas::Font {
    Font()
    {
        std::filesystem::path const path = share_folder() / "DejaVuSans.ttf";
        FT_Library started = nullptr;
        FT_Init_FreeType(&started);
        library.reset(started);
        if (!library || FT_New_Face(started, path.c_str(), 0, &face) != 0) {
            fail("the font {} cannot be read", path.string());
        }
    }

    FT_GlyphSlotRec const& glyph(char32_t point) const
    {
        FT_Load_Char(face, point, FT_LOAD_RENDER | FT_LOAD_TARGET_LIGHT);
        return *face->glyph;
    }

    std::unique_ptr<FT_LibraryRec_, decltype(&FT_Done_FreeType)> library{nullptr, FT_Done_FreeType};
    FT_Face face = nullptr; ///< the library owns it
};

Canvas::Canvas(int width, int height) : pixels_(height, width), font_(std::make_unique<Font>())
{
    std::ranges::fill(pixels_.flat(), Colour{255, 255, 255});
}

Canvas::~Canvas() = default;

void Canvas::blend(int x, int y, Colour colour, double weight)
{
    if (x >= 0 && x < pixels_.columns() && y >= 0 && y < pixels_.rows()) {
        pixels_[y][x] = mixed(pixels_[y][x], colour, weight);
    }
}

void Canvas::fill(Box box, Colour colour)
{
    for (int y = box.top; y < box.bottom(); ++y) {
        for (int x = box.left; x < box.right(); ++x) {
            blend(x, y, colour, 1);
        }
    }
}

void Canvas::outline(Box box)
{
    fill({box.left - 1, box.top - 1, box.width + 2, 1}, ink);
    fill({box.left - 1, box.bottom(), box.width + 2, 1}, ink);
    fill({box.left - 1, box.top, 1, box.height}, ink);
    fill({box.right(), box.top, 1, box.height}, ink);
}

void Canvas::write(std::string_view text, int x, int y, TextStyle style)
{
    FT_Set_Pixel_Sizes(font_->face, 0, style.size);
    auto const advance = [](FT_GlyphSlotRec const& glyph) { return static_cast<int>(glyph.advance.x / 64); };
    std::u32string const points = code_points(text);
    int width = 0;
    for (char32_t const point : points) {
        width += advance(font_->glyph(point));
    }
    int pen = -static_cast<int>(style.anchor * width);
    int const baseline = style.size * 3 / 8; // half a capital's height
    for (char32_t const point : points) {
        FT_GlyphSlotRec const& glyph = font_->glyph(point);
        for (int row = 0; row < static_cast<int>(glyph.bitmap.rows); ++row) {
            for (int column = 0; column < static_cast<int>(glyph.bitmap.width); ++column) {
                int const along = pen + glyph.bitmap_left + column;
                int const down = baseline - glyph.bitmap_top + row;
                blend(x + (style.upwards ? down : along), y + (style.upwards ? -along : down), ink,
                      glyph.bitmap.buffer[row * glyph.bitmap.pitch + column] / 255.0);
            }
        }
        pen += advance(glyph);
    }
}

Buffer Canvas::to_png() const
{
    png_image image{.version = PNG_IMAGE_VERSION,
                    .width = static_cast<png_uint_32>(pixels_.columns()),
                    .height = static_cast<png_uint_32>(pixels_.rows()),
                    .format = PNG_FORMAT_RGB};
    Buffer const room(2 * pixels_.flat().size_bytes() + 4096);
    png_alloc_size_t size = room.size();
    if (png_image_write_to_memory(&image, room.data(), &size, 0, pixels_.flat().data(), 0, nullptr) == 0) {
        fail("the picture cannot be encoded: {}", image.message);
    }
    return Buffer::copy_of(room.bytes().first(size));
}

} // namespace wirespeed::report
