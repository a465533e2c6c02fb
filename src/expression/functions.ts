/** The operators and functions that an expression may use. None reaches beyond its row, or makes a large value. */

const names = (list: string): ReadonlySet<string> => new Set(list.trim().split(/\s+/));

export const ORDERINGS = names("< <= > >=");
export const COMPARISONS: ReadonlySet<string> = new Set([...ORDERINGS, "=", "<>", "in", "is", "is not"]);
export const LOGIC = names("and or not");

/** These take numbers. */
export const NUMERIC = names(`
  + - * / // % ** ^ abs ceil ceiling floor round round_even trunc sign sqrt cbrt exp ln log log2 log10 pow power mod
  sin cos tan asin acos atan atan2 radians degrees pi`);

/** These take text as their first argument, so a column is passed as it is written. */
export const TEXTUAL = names(`
  ~~ !~~ ~~* !~~* ~~~ || like_escape not_like_escape ilike_escape not_ilike_escape lower upper length len char_length
  character_length strlen trim ltrim rtrim left right substr substring concat contains starts_with ends_with prefix
  suffix instr strpos position split_part regexp_matches regexp_full_match regexp_extract`);

const OTHERS = names(`
  least greatest nullif if ifnull coalesce year quarter month week weekofyear day dayofmonth dayofweek isodow weekday
  dayofyear dayname monthname hour minute second epoch date_part datepart date_diff datediff date_sub datesub date_add
  date_trunc datetrunc last_day make_date make_time make_timestamp strftime to_years to_quarters to_months to_weeks
  to_days to_hours to_minutes to_seconds to_milliseconds now today`);

export const FUNCTIONS: ReadonlySet<string> = new Set([...NUMERIC, ...TEXTUAL, ...OTHERS]);

/** These run over a row's children, and so only in a rule across tables. */
const AGGREGATES = ["count", "sum", "min", "max"] as const;
export type AggregateName = (typeof AGGREGATES)[number];
export const isAggregateName = (name: string): name is AggregateName => AGGREGATES.includes(name as AggregateName);

export const TYPES = names(`
  boolean bool tinyint smallint int integer bigint hugeint int2 int4 int8 float float4 float8 real double decimal
  numeric varchar text string char bpchar date time timestamp datetime interval`);
