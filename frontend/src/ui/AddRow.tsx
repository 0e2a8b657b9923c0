/** One text field and a button. The field empties when the addition has succeeded. */
export function AddRow(props: {
  label: string;
  action: string;
  onAdd: (text: string) => Promise<unknown>;
}) {
  return (
    <form
      className="row"
      onSubmit={(event) => {
        event.preventDefault();
        const form = event.currentTarget;
        // The caller's mutation shows the error.
        props.onAdd(new FormData(form).get("text") as string).then(
          () => form.reset(),
          () => {},
        );
      }}
    >
      <input
        className="grow"
        name="text"
        required
        maxLength={80}
        aria-label={props.label}
        placeholder={props.label}
      />
      <button type="submit">{props.action}</button>
    </form>
  );
}
