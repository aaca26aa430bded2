#pragma once

#include <span>
#include <string_view>

#include "planner/pig/lexer.h"
#include "planner/pig/syntax.h"

namespace tenon::pig {

// `tokens` are one statement's, as the lexer gives them.
Statement ParseStatement(std::span<const Token> tokens);

// "a:int, b:chararray", as a loader takes it for an argument.
Schema ParseSchema(std::string_view text);

}  // namespace tenon::pig
