# Deals the given sources out to units, and prints each unit's number and sources. Sources go to
# different units if they, or their headers, define the same name. clang-format starts each such
# definition in the first column.

function first_name(text, pattern,    name) {
    if (!match(text, pattern)) return ""
    name = substr(text, RSTART, RLENGTH)
    sub(/[^A-Za-z0-9_].*/, "", name)
    return name
}

# The name that a line defines. A header's other lines only declare.
function defined_name(line, is_header) {
    if (is_header && line !~ /^(constexpr|static|inline|template|DEVICE|__)/) return ""
    if (line !~ /^[A-Za-z_]/ || line ~ /^static_assert/) return ""
    gsub(/(STEP\(|__launch_bounds__\([^)]*\))/, "", line)
    return first_name(line, "[A-Za-z_][A-Za-z0-9_]*([()[;]| =)")
}

# Fills names[file] and includes[file].
function scan(file,    line, in_enum, words) {
    names[file] = ""
    while ((getline line < file) > 0) {
        if (line ~ /^#include ("|<parallel)/) {
            split(line, words, /["<>]/)
            includes[file] = includes[file] " " (line ~ /</ ? side "/" : "") words[2]
        } else if (in_enum || line ~ /^(typedef )?enum ([^c].*)?\{/) {
            in_enum = line !~ /}/
            sub(/.*\{/, "", line)
            gsub(/=[^,]*|\/[\/*].*|}.*|,/, " ", line)
            if (line ~ /^[A-Z0-9_ ]*$/) names[file] = names[file] " " line
        } else {
            names[file] = names[file] " " defined_name(line, file ~ /h$/)
        }
    }
    close(file)
}

# Adds the file, and all that it includes, to `reached`.
function reach(file,    count, headers, i) {
    if (file in reached) return
    reached[file] = 1
    if (!(file in names)) scan(file)
    count = split(includes[file], headers)
    for (i = 1; i <= count; i++) reach(headers[i])
}

function fits(unit,    file, count, own, i) {
    if (size[unit] == MOST_SOURCES) return 0
    for (file in reached) {
        count = (unit, file) in has_file ? 0 : split(names[file], own)
        for (i = 1; i <= count; i++) if ((unit, own[i]) in has_name) return 0
    }
    return 1
}

function join(unit, source,    file, count, own, i) {
    size[unit]++
    sources[unit] = sources[unit] " " source
    for (file in reached) {
        count = (unit, file) in has_file ? 0 : split(names[file], own)
        for (i = 1; i <= count; i++) has_name[unit, own[i]] = 1
        has_file[unit, file] = 1
    }
}

BEGIN {
    MOST_SOURCES = 16
    for (argument = 1; argument < ARGC; argument++) {
        split("", reached)
        reach(ARGV[argument])
        for (unit = 1; !fits(unit); unit++) continue
        join(unit, ARGV[argument])
    }
    for (unit = 1; unit in sources; unit++) print unit, sources[unit]
}
