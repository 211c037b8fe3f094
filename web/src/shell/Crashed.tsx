import { Button } from "@mantine/core";
import { Component, type ReactNode } from "react";
import { t } from "../language";
import { Failure } from "../parts/Loaded";

type Props = { place: string; children: ReactNode };

/** A page that fails to draw leaves the rest of the console standing. */
export class Crashed extends Component<Props, { error?: Error }> {
  state: { error?: Error } = {};

  static getDerivedStateFromError(error: Error) {
    return { error };
  }

  componentDidUpdate(before: Props) {
    if (this.state.error && before.place !== this.props.place) this.setState({ error: undefined });
  }

  render() {
    if (!this.state.error) return this.props.children;
    return (
      <div className="column">
        <Failure cause={`${t("This page could not be shown.")} ${this.state.error.message}`}>
          <Button size="compact-sm" variant="default" mt="xs" display="block" onClick={() => location.reload()}>
            {t("Try again")}
          </Button>
        </Failure>
      </div>
    );
  }
}
