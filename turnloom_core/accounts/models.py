from typing import ClassVar, Self

from django.contrib.auth.base_user import AbstractBaseUser, BaseUserManager
from django.db import models
from django.utils import timezone
from django.utils.crypto import salted_hmac


class Role(models.TextChoices):
    """Each role may do all that the ones above it may."""

    ANNOTATOR = "annotator"
    RESEARCHER = "researcher"
    ADMIN = "admin"


class UserManager(BaseUserManager["User"]):
    def get_by_natural_key(self, username: str | None) -> "User":
        return self.get(email=(username or "").lower())

    def locked(self, user: "User") -> "User":
        """The row as it now stands, held until the transaction ends."""
        return self.select_for_update(no_key=True).get(pk=user.pk)


class User(AbstractBaseUser):
    email = models.EmailField(unique=True)
    name = models.CharField(max_length=100)
    role = models.CharField(max_length=12, choices=Role, default=Role.ANNOTATOR)
    is_active = models.BooleanField(default=True)
    session_version = models.PositiveIntegerField(default=0, help_text="Raising it ends every session.")
    joined_at = models.DateTimeField(auto_now_add=True)

    objects: ClassVar[UserManager] = UserManager()
    USERNAME_FIELD = EMAIL_FIELD = "email"

    class Meta:
        ordering = ["name", "pk"]

    def __str__(self) -> str:
        return self.name

    def get_session_auth_hash(self) -> str:
        """Django ends a session when this changes. At version 0 it is Django's own."""
        by_password = super().get_session_auth_hash()
        if not self.session_version:
            return by_password
        return salted_hmac(f"session {self.session_version}", by_password, algorithm="sha256").hexdigest()

    def has_role(self, role: Role) -> bool:
        return Role.values.index(self.role) >= Role.values.index(role)

    @property
    def is_researcher(self) -> bool:
        return self.has_role(Role.RESEARCHER)

    @property
    def is_admin(self) -> bool:
        return self.has_role(Role.ADMIN)


class OwnedQuerySet(models.QuerySet):
    def visible_to(self, user: User | None) -> Self:
        """Admins see everything, and so does a command, which has no user."""
        if user is None or user.is_admin:
            return self.all()
        if not user.is_researcher:
            return self.none()
        shared = self.model._base_manager.filter(shared_with=user).values("pk")
        return self.filter(models.Q(owner=user) | models.Q(pk__in=shared))


class Owned(models.Model):
    """Something a researcher owns and may share. What a command makes has no owner."""

    owner = models.ForeignKey(User, models.PROTECT, null=True, blank=True, related_name="+")
    shared_with = models.ManyToManyField(User, blank=True, related_name="+")

    objects = OwnedQuerySet.as_manager()

    class Meta:
        abstract = True

    def is_managed_by(self, user: User) -> bool:
        """Whether `user` may share or delete it."""
        return user.is_admin or self.owner == user

    def audit_kind(self) -> str:
        """What the audit trail calls this kind of thing."""
        return str(self._meta.verbose_name)


class Invitation(models.Model):
    digest = models.CharField(max_length=64, unique=True)
    role = models.CharField(max_length=12, choices=Role)
    note = models.CharField("who it is for", max_length=100, blank=True)
    invited_by = models.ForeignKey(User, models.CASCADE, null=True, related_name="+")
    expires_at = models.DateTimeField()

    def __str__(self) -> str:
        return self.note or f"a new {self.role}"


class ResetLink(models.Model):
    """A password reset link works only while its row exists."""

    user = models.ForeignKey(User, models.CASCADE, related_name="reset_links")
    salt = models.CharField(max_length=32, blank=True)
    made_by = models.ForeignKey(User, models.CASCADE, null=True, related_name="+")
    by_mail = models.BooleanField(default=False)
    created_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return f"Reset link for {self.user}"

    @property
    def origin(self) -> str:
        if self.by_mail:
            return "sent by mail"
        return f"made by {self.made_by.email if self.made_by else 'a command'}"


class ApiToken(models.Model):
    digest = models.CharField(max_length=64, unique=True)
    user = models.ForeignKey(User, models.CASCADE, related_name="tokens")
    name = models.CharField(max_length=100)
    prediction_only = models.BooleanField(
        "for prediction only",
        default=False,
        help_text="For a keyboard or other device: the token can ask for words and nothing else.",
    )
    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return self.name


class AuditEntry(models.Model):
    at = models.DateTimeField(auto_now_add=True)
    actor = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    action = models.CharField(max_length=40, db_index=True)
    subject = models.TextField()
    detail = models.JSONField(default=dict)

    class Meta:
        ordering = ["-pk"]

    def __str__(self) -> str:
        return f"{self.action} {self.subject}"


class SiteKey(models.Model):
    name = models.CharField(max_length=40, primary_key=True)
    secret = models.TextField()

    def __str__(self) -> str:
        return self.name
