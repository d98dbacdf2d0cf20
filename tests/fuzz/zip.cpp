#include "files/frame_reader.hpp"
#include "fuzz/target.hpp"

#include <sys/mman.h>
#include <unistd.h>

namespace wirespeed::fuzz {

// Through the frame reader, so that sparse frames and the names of members are tried too.
void parse(Bytes input)
{
    static int const file = memfd_create("input", 0);
    if (as_text(input).starts_with("PK\3\4") && ftruncate(file, 0) == 0 &&
        pwrite(file, input.data(), input.size(), 0) > 0) {
        FrameReader reader("/proc/self/fd/" + std::to_string(file));
        while (std::optional<StoredFrame> const frame = reader.next()) {
            frame->load();
        }
    }
}

} // namespace wirespeed::fuzz
