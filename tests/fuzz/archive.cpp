#include "files/frame_reader.hpp"
#include "fuzz/target.hpp"

namespace wirespeed::fuzz {

// Through the frame reader, so that sparse frames and the names of members are tried too.
void parse(Bytes input)
{
    FrameReader reader(as_file(input), {.salvages = true});
    while (std::optional<StoredFrame> const frame = reader.next()) {
        frame->load();
    }
}

} // namespace wirespeed::fuzz
