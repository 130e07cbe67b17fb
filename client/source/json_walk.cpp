// simdjson's on-demand interface, the only one that leaves numbers as they were written. It checks
// the UTF-8 and the strings of a whole line, but the grammar only of what is visited: everything
// on the way to a wanted value and inside it. Other values need no more than matching brackets.
#include "client/source/json_walk.h"

#include <cstring>
#include <new>
#include <simdjson.h>
#include <strings.h>

namespace ondemand = simdjson::ondemand;
using std::string_view;

static_assert(JSON_PADDING >= simdjson::SIMDJSON_PADDING);

struct json_parser {
    ondemand::parser parser;
};

namespace
{

const json_node anything = {"", SIZE_MAX, true, nullptr, 0, 0};

string_view trim_end(string_view text)
{
    while (!text.empty() && static_cast<unsigned char>(text.back()) <= ' ')
        text.remove_suffix(1);
    return text;
}

bool take(string_view &text, const char *choices)
{
    bool is_there = !text.empty() && text.front() && strchr(choices, text.front());
    text.remove_prefix(is_there);
    return is_there;
}

bool take_digits(string_view &text)
{
    size_t size = text.size();
    while (!text.empty() && text.front() >= '0' && text.front() <= '9')
        text.remove_prefix(1);
    return text.size() < size;
}

// simdjson would refuse a number that no double or 64-bit integer can hold, but a DECIMAL can.
bool is_number(string_view text)
{
    take(text, "-");
    if (!take_digits(text) || (take(text, ".") && !take_digits(text)))
        return false;
    if (take(text, "eE") && (take(text, "+-"), !take_digits(text)))
        return false;
    return text.empty();
}

const json_node *follow(const json_node &node, string_view key)
{
    if (!(node.key_sizes >> key.size() % 64 & 1))
        return nullptr;
    for (const json_edge *edge = node.edges; edge < node.edges + node.edge_count; edge++)
        if (edge->key.size == key.size() && (edge->key.data[0] | 0x20) == (key[0] | 0x20) &&
            (memcmp(edge->key.data, key.data(), key.size()) == 0 ||
             strncasecmp(edge->key.data, key.data(), key.size()) == 0))
            return edge->node;
    return nullptr;
}

// Each method gives false once `outcome` says why.
struct Walker {
    json_walk &walk;
    ondemand::document &document;
    bool has_escapes;
    json_outcome outcome = JSON_FINE;

    bool malformed(const char *problem)
    {
        walk.problem = problem;
        outcome = JSON_MALFORMED;
        return false;
    }

    bool check(simdjson::error_code error)
    {
        return !error || malformed(error == simdjson::STRING_ERROR ? "a string has a wrong escape"
                                                                   : "its punctuation is wrong");
    }

    bool refuse(json_outcome why, const json_node &node, string_view key = {})
    {
        walk.node = &node;
        walk.key = {key.data(), key.size()};
        outcome = why;
        return false;
    }

    bool read_key(ondemand::field &field, string_view &key)
    {
        // The key ends at the last quote before its value, which saves reading it twice.
        const char *start = field.key().raw();
        const char *end = field.value().raw_json_token().data();
        while (*--end != '"') {
        }
        key = {start, static_cast<size_t>(end - start)};
        return !has_escapes || key.find('\\') == key.npos || check(field.unescaped_key().get(key));
    }

    bool read_string(ondemand::value &value, string_view &text)
    {
        text = text.substr(1, text.size() - 2);
        if (!has_escapes || text.find('\\') == text.npos)
            return true;
        return check(value.get_string().get(text));
    }

    // NOLINTBEGIN(misc-no-recursion): at most JSON_MAX_DEPTH deep
    bool walk_object(ondemand::object object, const json_node &node, bool is_kept, int depth)
    {
        for (auto member : object) {
            ondemand::field field;
            string_view key;
            if (!check(std::move(member).get(field)) || !read_key(field, key))
                return false;
            const json_node *next = follow(node, key);
            if (!next && !node.allows_others)
                return refuse(JSON_UNKNOWN, node, key);
            if ((next || is_kept) &&
                !walk_value(field.value(), next ? *next : anything, is_kept, depth))
                return false;
        }
        return true;
    }

    bool walk_container(ondemand::value &value, bool is_object, const json_node &node, bool is_kept,
                        int depth)
    {
        if (depth > JSON_MAX_DEPTH)
            return malformed("it is nested more than 64 deep");
        if (is_object) {
            ondemand::object object;
            return check(value.get_object().get(object)) &&
                   walk_object(object, node, is_kept, depth);
        }
        ondemand::array array;
        if (!check(value.get_array().get(array)))
            return false;
        for (auto element : array) {
            ondemand::value item;
            if (!check(std::move(element).get(item)) || !walk_value(item, anything, is_kept, depth))
                return false;
        }
        return true;
    }

    // `is_kept` says that the value lies inside one that is wanted as a whole.
    bool walk_value(ondemand::value &value, const json_node &node, bool is_kept, int depth)
    {
        bool is_wanted = node.field != SIZE_MAX;
        const string_view token = trim_end(value.raw_json_token());
        string_view text = token;
        char first = token.empty() ? '\0' : token.front();
        if (first != '{' && !node.allows_others && token != "null")
            return refuse(JSON_UNKNOWN, node);

        if (first == '"') {
            if (!read_string(value, text))
                return false;
        } else if (first == '{' || first == '[') {
            const char *end = nullptr;
            if (!walk_container(value, first == '{', node, is_kept || is_wanted, depth + 1) ||
                !check(document.current_location().get(end)))
                return false;
            text = trim_end({token.data(), static_cast<size_t>(end - token.data())});
        } else if (token == "null") {
            text = {};
        } else if (!is_number(token) && token != "true" && token != "false") {
            return malformed("a value is no number, string, true, false or null");
        }
        return !is_wanted || keep(node, text, first == '"' && text.data() != token.data() + 1);
    }
    // NOLINTEND(misc-no-recursion)

    bool keep(const json_node &node, string_view text, bool is_fleeting)
    {
        if (walk.seen[node.field])
            return refuse(JSON_REPEATED, node);
        walk.seen[node.field] = true;
        walk.fields[node.field] = {is_fleeting ? walk.room : text.data(), text.size()};
        if (is_fleeting)
            walk.room += text.copy(walk.room, text.size());
        return true;
    }

    void walk_line(const json_node &root)
    {
        ondemand::object object;
        if (document.get_object().get(object))
            malformed("it is not one whole object; JSON Lines has one on each line");
        else if (walk_object(object, root, false, 1) && !document.current_location().error())
            malformed("something follows its object");
    }
};

} // namespace

json_parser *json_parser_new()
{
    return new (std::nothrow) json_parser;
}

void json_parser_free(json_parser *parser)
{
    delete parser;
}

json_outcome json_walk_line(json_parser *parser, dimid_text line, const json_node *root,
                            json_walk *walk)
{
    ondemand::document document;
    simdjson::error_code error =
        parser->parser.iterate(line.data, line.size, line.size + JSON_PADDING).get(document);
    if (error == simdjson::MEMALLOC)
        return JSON_NO_MEMORY;
    if (error) {
        walk->problem = error == simdjson::UTF8_ERROR
                            ? "it is not UTF-8; --encoding names another encoding"
                        : error == simdjson::UNESCAPED_CHARS ? "a string holds a control character"
                                                             : "a string is never closed";
        return JSON_MALFORMED;
    }
    Walker walker = {*walk, document, memchr(line.data, '\\', line.size) != nullptr};
    walker.walk_line(*root);
    return walker.outcome;
}
