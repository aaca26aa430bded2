#include "exec/functions/functions.h"

#include "exec/functions/builtin.h"
#include "storage/base/error.h"
#include "storage/base/take.h"
#include "storage/base/words.h"
#include "storage/text/pig_text.h"

namespace tenon {
namespace {

using Overloads = std::vector<const Builtin*>;

std::array<std::span<const Builtin>, 7> Tables() {
  return {StringFunctions(), RegexFunctions(),     MathFunctions(),     DateFunctions(),
          BagFunctions(),    AggregateFunctions(), PiggybankFunctions()};
}

// Other names, each with its name in the tables.
using Synonyms = std::initializer_list<std::pair<std::string_view, std::string_view>>;

std::optional<std::string_view> Meaning(std::string_view name, Synonyms synonyms) {
  const auto* const found = std::ranges::find(synonyms, name, &Synonyms::value_type::first);
  return found == synonyms.end() ? std::nullopt : std::optional(found->second);
}

// Much of piggybank has moved into Pig, and is still there under its old name.
std::string_view FromPiggybank(std::string_view name) {
  std::string_view rest = name;
  if (TakePrefix(rest, "math.")) {
    return std::ranges::count(MathFunctions(), rest, &Builtin::name) > 0 ? rest : name;
  }
  if (!TakePrefix(rest, "string.")) return name;
  return Meaning(rest, {{"INDEXOF", "INDEXOF"},
                        {"LASTINDEXOF", "LAST_INDEX_OF"},
                        {"LcFirst", "LCFIRST"},
                        {"LOWER", "LOWER"},
                        {"RegexExtract", "REGEX_EXTRACT"},
                        {"RegexExtractAll", "REGEX_EXTRACT_ALL"},
                        {"REPLACE", "REPLACE"},
                        {"REPLACE_MULTI", "REPLACE_MULTI"},
                        {"Split", "STRSPLIT"},
                        {"SUBSTRING", "SUBSTRING"},
                        {"Trim", "TRIM"},
                        {"UcFirst", "UCFIRST"},
                        {"UPPER", "UPPER"}})
      .value_or(name);
}

// Pig has a class for each overload, such as LongSum, and scripts may name it.
std::string_view WithoutType(std::string_view name) {
  for (const std::string_view type : {"Int", "Long", "Float", "Double", "BigInteger", "BigDecimal", "String",
                                      "DateTime", "Bag", "Map", "Tuple"}) {
    std::string_view rest = name;
    if (!TakePrefix(rest, type)) continue;
    return Meaning(rest, {{"Abs", "ABS"},
                          {"Avg", "AVG"},
                          {"Concat", "CONCAT"},
                          {"Max", "MAX"},
                          {"Min", "MIN"},
                          {"Round", "ROUND"},
                          {"RoundTo", "ROUND_TO"},
                          {"Size", "SIZE"},
                          {"Sum", "SUM"}})
        .value_or(name);
  }
  return name;
}

Overloads EntriesNamed(std::string_view name) {
  Overloads overloads;
  for (const std::span<const Builtin> table : Tables()) {
    for (const Builtin& builtin : table) {
      if (builtin.name == name) overloads.push_back(&builtin);
    }
  }
  return overloads;
}

Overloads OverloadsOf(std::string_view name) {
  TakePrefix(name, "org.apache.pig.builtin.");
  const bool in_piggybank = TakePrefix(name, "org.apache.pig.piggybank.evaluation.");
  return EntriesNamed(in_piggybank ? FromPiggybank(name) : WithoutType(name));
}

// Runs the kernel of an entry in the tables. options: the entry's name. numbers: which overload it is.
std::unique_ptr<Kernel> NewBuiltin(const Expr& call, Context& context) {
  const CallSpec& spec = call.spec();
  const Builtin* const entry = EntriesNamed(spec.options[0]).at(static_cast<size_t>(spec.numbers[0]));
  return NewColumnKernel(entry->kernel, call, context);
}

const Function kBuiltin("built-in", NewBuiltin);

// How far the arguments are from the parameters; nothing if one cannot be cast implicitly.
std::optional<int> Distance(const Parameters& parameters, const Exprs& arguments) {
  constexpr int kAsItIs = 1;
  constexpr int kFromUntyped = 8;
  if (arguments.size() < parameters.least || arguments.size() > parameters.most) return std::nullopt;
  int distance = 0;
  for (size_t i = 0; i < arguments.size(); ++i) {
    const Type from = arguments[i]->type();
    const Type to = parameters[i];
    if (from == to) continue;
    if (to == kAny || (IsTime(from) && to == Type::kDateTime)) {
      distance += kAsItIs;
    } else if (IsUntyped(from)) {
      distance += kFromUntyped;
    } else if (IsNumber(from) && NumberRank(from) < NumberRank(to)) {
      distance += NumberRank(to) - NumberRank(from);
    } else {
      return std::nullopt;
    }
  }
  return distance;
}

std::string Signature(const Builtin& builtin) {
  const Parameters& parameters = builtin.parameters;
  std::string list;
  for (size_t i = 0; i < parameters.listed; ++i) {
    list +=
        fmt::format("{}{}{}{}", i < parameters.least ? "" : "[", i > 0 ? ", " : "",
                    parameters[i] == kAny ? "any" : TypeName(parameters[i]), i < parameters.least ? "" : "]");
  }
  return fmt::format("{}({}{})", builtin.name, list, parameters.most > parameters.listed ? ", ..." : "");
}

[[noreturn]] void RefuseArguments(const Overloads& overloads, const Exprs& arguments) {
  std::string given;
  for (const ExprPtr& argument : arguments)
    given += (given.empty() ? "" : ", ") + DescribeType(argument->field());
  std::string offered;
  for (const Builtin* overload : overloads) offered += (offered.empty() ? "" : " or ") + Signature(*overload);
  const Parameters& first = overloads[0]->parameters;
  const bool wants_bag =
      first.listed > 0 && first[0] == Type::kBag && !arguments.empty() && arguments[0]->type() != Type::kBag;
  throw Error("{} cannot take ({})", overloads[0]->name, given)
      .Note("it is {}", offered)
      .Help("{}", wants_bag ? "GROUP the relation first, and pass the bag that has its name"
                            : "check the number of arguments, and cast any of another type, as in (int)x");
}

}  // namespace

bool BooleanOption(const Options& options, size_t position, bool fallback) {
  if (position >= options.size()) return fallback;
  Arena arena;
  const Value truth = ParsePigValue(options[position], {.type = Type::kBool}, TimeZone(), arena);
  if (truth.is_null()) throw Error("the option '{}' must be 'true' or 'false'", Printable(options[position]));
  return truth.integer() != 0;
}

Field BagOf(Field only_field) { return {.type = Type::kBag, .children = {std::move(only_field)}}; }

std::vector<std::string> FunctionNames() {
  std::vector<std::string> names;
  for (const std::span<const Builtin> table : Tables()) {
    for (const Builtin& builtin : table) names.emplace_back(builtin.name);
  }
  std::ranges::sort(names);
  names.erase(std::unique(names.begin(), names.end()), names.end());
  return names;
}

bool IsFunction(std::string_view name) { return !OverloadsOf(name).empty(); }

bool HasOverloadFor(std::string_view name, const Exprs& arguments) {
  return std::ranges::any_of(OverloadsOf(name), [&](const Builtin* overload) {
    return Distance(overload->parameters, arguments).has_value();
  });
}

bool IsCallOf(const Expr& expr, std::string_view name) {
  if (expr.function() == nullptr) return false;
  return name == (expr.function() == &kBuiltin ? expr.spec().options[0] : expr.function()->name());
}

Error UnknownFunction(std::string_view name) {
  Error error("no function named '{}'", Printable(name));
  if (const auto nearest = NearestName(name.substr(name.rfind('.') + 1), FunctionNames()))
    return std::move(error).Help("did you mean '{}'? Function names are case sensitive", *nearest);
  return std::move(error).Help(
      "tenon has Pig's built-in functions and runs those in Python, but runs no Java");
}

ExprPtr CallFunction(std::string_view name, Exprs arguments, const std::vector<std::string>& options) {
  const Overloads overloads = OverloadsOf(name);
  if (overloads.empty()) throw UnknownFunction(name);
  const Builtin* best = nullptr;
  int least_distance = INT32_MAX;
  for (const Builtin* overload : overloads) {
    const int distance = Distance(overload->parameters, arguments).value_or(INT32_MAX);
    if (distance < least_distance) best = overload;
    least_distance = std::min(least_distance, distance);
  }
  if (best == nullptr) RefuseArguments(overloads, arguments);
  if (options.size() > best->most_options) {
    throw Error("{} takes {} in a DEFINE, not {}", best->name, FormatCount(best->most_options, "option"),
                options.size());
  }

  for (size_t i = 0; i < arguments.size(); ++i) {
    if (best->parameters[i] != kAny) arguments[i] = Cast(arguments[i], best->parameters[i]);
  }
  if (best->builder != nullptr) return best->builder(arguments, options);
  const std::string entry(best->name);
  const int64_t overload = std::ranges::find(overloads, best) - overloads.begin();
  return Expr::Call({&kBuiltin, entry, {entry}, {overload}}, std::move(arguments), {.type = best->result});
}

}  // namespace tenon
