#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace wirespeed::torchscript {

/// One logical line of Python, with the block that is indented under it.
struct Statement {
    std::vector<std::string> tokens; ///< never empty; a string keeps its opening quote
    std::vector<Statement> block;

    /// The statement "`keyword` `name` ..." in the block, or null.
    Statement const* find(std::string_view keyword, std::string_view name) const;
};

/// Splits a file into statements, which form the block of the result. Their grammar is left to whoever runs them.
Statement split_source(std::string_view source);

} // namespace wirespeed::torchscript
