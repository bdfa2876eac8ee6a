@id("forbidden-recipe")
forbid (principal, action == Action::"model.call", resource)
when { context.recipe == "forbidden" };
