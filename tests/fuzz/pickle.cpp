#include "network/torchscript/pickle.hpp"

#include "fuzz/target.hpp"

namespace wirespeed::fuzz {

void parse(Bytes input)
{
    torchscript::Pickle const pickle(input, [](std::string const& key) {
        return Buffer::copy_of(bytes_of(std::string(key.size() % 7 * 512, '\1')));
    });
}

} // namespace wirespeed::fuzz
