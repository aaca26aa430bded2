// STREAM, and the DEFINE of its commands.

#include "planner/pig/binder.h"
#include "planner/pig/paths.h"
#include "planner/pig/storage_call.h"
#include "storage/base/take.h"
#include "storage/base/words.h"
#include "storage/fs/paths.h"

namespace tenon::pig {
namespace {

char StreamDelimiter(const std::optional<FunctionSpec>& written, const Definitions& definitions) {
  if (!written) return '\t';
  const FunctionSpec function = definitions.Resolve(*written);
  std::string_view name = function.name.text;
  TakePrefix(name, "org.apache.pig.builtin.");
  if ((name != "PigStreaming" && name != "PigStorage") || function.arguments.size() > 1) {
    throw function.name.at.Fail("rows cannot be streamed with '{}'", Printable(function.name.text))
        .Help("tenon runs no Java, and has PigStreaming('DELIMITER') built in");
  }
  return function.name.at.Blaming(
      [&] { return DelimiterOf({function.name.text, function.arguments}, '\t'); });
}

std::string NameInFolder(const std::string& path) { return std::string(BaseName(WithoutEndSlashes(path))); }

}  // namespace

void Binder::Bind(const syntax::DefineCommand& define) {
  code_.check_allowed();
  definitions_.commands[define.name] = define;
}

StreamSpec Binder::SpecOf(const syntax::DefineCommand& command) const {
  StreamSpec spec{.command = command.process,
                  .input_file = command.input.file,
                  .output_file = command.output.file,
                  .delimiter = StreamDelimiter(command.input.format, definitions_)};
  for (const Word& path : command.ship)
    spec.links.push_back({NameInFolder(path.text), Paths::Place(path.text)});
  for (const Word& cached : command.cache) {
    const size_t hash = std::min(cached.text.rfind('#'), cached.text.size());
    const std::string path = code_.locate({cached.text.substr(0, hash), cached.at});
    if (path.find("://") != std::string::npos) {
      throw cached.at.Fail("a command cannot open a remote file")
          .Help("fetch it first with 'fs -get', and CACHE the copy");
    }
    spec.links.push_back(
        {NameInFolder(hash + 1 < cached.text.size() ? cached.text.substr(hash + 1) : path), path});
  }
  return spec;
}

const syntax::DefineCommand& Binder::CommandOf(const syntax::Stream& stream) const {
  if (const auto* written = std::get_if<syntax::DefineCommand>(&stream.through)) return *written;
  const Word& name = std::get<Word>(stream.through);
  if (const auto found = definitions_.commands.find(name.text); found != definitions_.commands.end())
    return found->second;
  std::vector<std::string> names;
  for (const auto& entry : definitions_.commands) names.push_back(entry.first);
  throw Suggest(name.at.Fail("no command has been DEFINEd as '{}'", name.text), name.text, names);
}

Relation Binder::Apply(const syntax::Stream& stream) {
  code_.check_allowed();
  const syntax::DefineCommand& command = CommandOf(stream);
  StreamSpec spec = SpecOf(command);
  spec.location = {command.at.Where(), command.at.Excerpt()};
  Relation input = Bind(stream.input);
  spec.whole_lines = input.delimiter == spec.delimiter;
  if (!spec.whole_lines) input = Tupled(std::move(input));
  spec.whole_tuples = !input.schema && !spec.whole_lines;

  const plan::NodePtr lines = plan::Stream(input.node, std::move(spec));
  const char delimiter = StreamDelimiter(command.output.format, definitions_);
  Relation output{.node = lines, .delimiter = delimiter};
  if (stream.as && !stream.as->empty()) output = Conformed(output, *stream.as);
  output.reduced = input.reduced;
  return output;
}

}  // namespace tenon::pig
