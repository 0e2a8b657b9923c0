import { useQuery } from "@tanstack/react-query";
import { type ComponentProps, useState } from "react";
import { Check, Field, Select } from "../ui/controls";
import { rounded } from "../ui/format";
import { reply } from "./client";

export interface Schema {
  title?: string;
  description?: string;
  type?: string;
  enum?: string[];
  /** Of those values in `enum` that are not plain words. */
  "x-titles"?: Record<string, string>;
  const?: unknown;
  default?: unknown;
  minimum?: number;
  maximum?: number;
  anyOf?: Schema[];
  items?: Schema;
  properties?: Record<string, Schema>;
}

export type Values = Record<string, unknown>;

/** The API's own descriptions of its settings, so that a setting is defined only on the server. */
export function useSchemas(): Record<string, Schema> | undefined {
  return useQuery({
    queryKey: ["openapi"],
    gcTime: Number.POSITIVE_INFINITY,
    queryFn: () =>
      reply(
        fetch("/api/openapi.json").then(async (response) => ({
          response,
          data: await response.json(),
        })),
      ),
  }).data?.components.schemas;
}

/** A property without its "or null". */
const shapeOf = (property: Schema) =>
  property.anyOf?.find((each) => each.type !== "null") ?? property;

/** A setting's value as a person would write it. */
export function spell(value: unknown, property: Schema = {}): string {
  if (typeof value === "boolean") return value ? "Yes" : "No";
  if (typeof value === "number") return Number.isInteger(value) ? String(value) : rounded(value);
  const shape = shapeOf(property);
  if (Array.isArray(value)) return value.map((each) => spell(each, shape.items)).join(", ");
  const text = String(value);
  return (
    shape["x-titles"]?.[text] ?? text.charAt(0).toUpperCase() + text.slice(1).replaceAll("-", " ")
  );
}

interface Props {
  schema: Schema;
  names: string[];
  values: Values;
  /** What an empty field comes to, where that is known. */
  implied?: Values;
  onChange: (values: Values) => void;
}

/** Fields for some of a schema's properties. An empty field is left out of the values. */
export function SchemaFields({ schema, names, values, implied, onChange }: Props) {
  return (
    <div className="fields">
      {names.map((name) => (
        <SchemaField
          key={name}
          property={schema.properties?.[name] ?? {}}
          value={values[name]}
          implied={implied?.[name]}
          onChange={(value) => onChange({ ...values, [name]: value })}
        />
      ))}
    </div>
  );
}

function SchemaField(props: {
  property: Schema;
  value: unknown;
  implied: unknown;
  onChange: (value: unknown) => void;
}) {
  const { property, value, onChange } = props;
  const [invalid, setInvalid] = useState(false);
  const shape = shapeOf(property);
  const fallback = property.default ?? props.implied;
  const blank = fallback == null ? "Automatic" : spell(fallback, shape);
  const words = { label: property.title ?? "", hint: property.description };
  const choices: unknown[] | undefined = shape.type === "boolean" ? [true, false] : shape.enum;

  if (shape.items?.enum) {
    const chosen = (value ?? fallback ?? []) as string[];
    return (
      <fieldset className="field">
        <legend>{words.label}</legend>
        {shape.items.enum.map((item) => (
          <Check
            key={item}
            checked={chosen.includes(item)}
            onChange={(on) => onChange(on ? [...chosen, item] : chosen.filter((c) => c !== item))}
          >
            {spell(item, shape.items)}
          </Check>
        ))}
        <p>{words.hint}</p>
      </fieldset>
    );
  }
  if (choices) {
    const options = choices.map((choice) => [String(choice), spell(choice, shape)] as const);
    const automatic = props.implied == null ? "Automatic" : `Automatic (${blank})`;
    return (
      <Field {...words}>
        <Select
          value={String(value ?? property.default ?? "")}
          options={property.default == null ? [["", automatic], ...options] : options}
          onChange={(text) => onChange(choices.find((choice) => String(choice) === text))}
        />
      </Field>
    );
  }
  const input: ComponentProps<"input"> =
    shape.type === "array"
      ? {
          pattern: "[0-9, ]*",
          onChange: ({ target }) => onChange(target.value.match(/\d+/g)?.map(Number)),
        }
      : {
          type: "number",
          step: shape.type === "integer" ? 1 : "any",
          min: shape.minimum,
          max: shape.maximum,
          onChange: ({ target }) => onChange(target.value ? target.valueAsNumber : undefined),
        };
  const alert = (
    <span role="alert" style={{ color: "var(--danger)" }}>
      “{words.label}” must be {demands(shape)}.
    </span>
  );
  return (
    <Field label={words.label} hint={invalid ? alert : words.hint}>
      <input
        {...input}
        defaultValue={value === undefined ? "" : String(value)}
        placeholder={blank}
        aria-invalid={invalid}
        onInput={() => setInvalid(false)}
        onInvalid={(event) => {
          // Left to itself, a browser refuses in silence if the field at fault is folded away.
          event.preventDefault();
          event.currentTarget.closest("details")?.setAttribute("open", "");
          event.currentTarget.form?.querySelector<HTMLElement>("input:invalid")?.focus();
          setInvalid(true);
        }}
      />
    </Field>
  );
}

function demands({ type, minimum, maximum }: Schema): string {
  if (type === "array") return "whole numbers with commas between them";
  const [from, to] = [minimum, maximum].map((limit) =>
    limit?.toLocaleString("en", { maximumFractionDigits: 10 }),
  );
  const range =
    from && to
      ? ` from ${from} to ${to}`
      : from
        ? ` of at least ${from}`
        : to
          ? ` of at most ${to}`
          : "";
  return `a ${type === "integer" ? "whole number" : "number"}${range}`;
}

/** Settled values under the titles that a schema gives them. */
export function SchemaFacts({ schema, values }: { schema?: Schema; values: Values }) {
  return (
    <dl className="facts">
      {Object.entries(values).map(([name, value]) => [
        <dt key={name}>{schema?.properties?.[name]?.title ?? name}</dt>,
        <dd key={`${name} value`}>
          {value === null ? "Automatic" : spell(value, schema?.properties?.[name])}
        </dd>,
      ])}
    </dl>
  );
}
